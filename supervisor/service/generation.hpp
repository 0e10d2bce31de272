#pragma once

#include <optional>

#include "supervisor/event.hpp"
#include "supervisor/process/one_shot.hpp"
#include "supervisor/ready/probe.hpp"

namespace reloader {

/// One run of a service's command, from its start until the last of its processes is gone.
class Generation : Immovable {
 public:
  /// Only on_gone, which comes last, may destroy the generation.
  struct Handlers {
    Callback on_started;
    Callback on_ready;
    Callback on_unready;
    Callback on_late;  ///< Not ready after `ready_timeout`. It may still become so.
    std::function<void(const ExitStatus&)> on_exited;
    Callback on_own_reloader;
    Callback on_gone;
    Notifier notify;
    std::function<JobSpec(const std::string&)> check_spec;
  };

  Generation(Host& host, const ServiceSettings& settings, JobSpec spec, const PortHints& hints,
             Handlers handlers);

  /// Runs the before-reload hook, for the stop timeout at most, and then calls `done`.
  void run_hook(const JobSpec& spec, OneShot::Leftovers leftovers, Callback done);
  /// Gives a standby its turn. Its age counts from now.
  void release() {
    born_ = host_.loop.time();
    job_.release();
  }
  void stop();
  void kill();

  Job& job() { return job_; }
  Probe& probe() { return probe_; }
  const ChildPorts& ports() const { return probe_.ports(); }
  /// What to change, if the child has been seen to have a reloader of its own.
  const std::optional<std::string>& own_reloader() const { return own_reloader_; }
  const Job& job() const { return job_; }
  std::optional<pid_t> pid() const { return job_.status() ? std::nullopt : pid_; }
  const std::optional<Address>& address() const { return address_; }
  const std::string& last_probe() const { return probe_.last_result(); }
  bool is_late() const { return late_; }
  Duration age() const { return host_.loop.time() - born_; }

 private:
  JobSpec with_probe(JobSpec spec);
  Job::Handlers job_handlers();
  void await_ready();
  void look_for_own_reloader(Duration delay);
  void end_if_over();

  Host& host_;
  const ServiceSettings& settings_;
  Handlers handlers_;
  TimePoint born_ = host_.loop.time();
  std::optional<pid_t> pid_;
  std::optional<Address> address_;
  bool late_ = false;
  bool stopping_ = false;
  bool job_is_gone_ = false;
  Timer ready_timeout_{host_.loop};
  std::optional<std::string> own_reloader_;
  Timer own_reloader_timer_{host_.loop};
  Timer hook_timeout_{host_.loop};
  std::optional<OneShot> hook_;
  Probe probe_;
  Job job_;
};

}  // namespace reloader
