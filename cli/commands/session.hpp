#pragma once

#include "cli/config/project.hpp"
#include "cli/log/log.hpp"
#include "supervisor/supervisor.hpp"

namespace reloader {

/// A supervisor with its log and its signals, from start to exit. `run` and `smoke` both stand on it.
class Session : Immovable {
 public:
  Session(const ProcessSettings& settings, bool is_watching, bool is_detached = false);

  Host& host() { return host_; }
  Log& log() { return log_; }
  const autoreload::Options& initial_watch_options() const { return watch_options_; }
  Supervisor& supervisor() { return supervisor_; }

  /// Called at the first SIGINT, SIGTERM or SIGHUP, before the shutdown begins.
  std::function<void(int)> on_interrupt = [](int) {};
  /// The first code that is set stays.
  void set_exit_code(int code) { exit_code_ = exit_code_.value_or(code); }

  /// Runs the loop until the supervisor has finished.
  void run();
  /// Lets the output drain, and gives the exit code; or the negated signal to die of.
  int finish();

 private:
  void on_signal(int signal, pid_t sender);
  void on_watch_problem(const WatchProblem& problem);

  Host host_;
  Log log_;
  autoreload::Options watch_options_;
  Supervisor supervisor_;
  std::shared_ptr<Observer> observer_;
  SignalHandler signals_;
  std::optional<int> exit_code_;
  int interrupted_by_ = 0;
  pid_t first_sender_ = 0;
  TimePoint interrupted_at_;
  bool has_started_ = false;
  bool draining_ = false;
  Timer slow_stop_{host_.loop};
};

autoreload::Options watch_options(const ProcessSettings& settings);

}  // namespace reloader
