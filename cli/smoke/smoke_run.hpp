#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "cli/config/options.hpp"
#include "cli/smoke/report.hpp"
#include "supervisor/http/get.hpp"
#include "supervisor/supervisor.hpp"

namespace reloader {

/// Leads a supervisor through start, checks, reloads and stop, and judges what its events tell.
/// The first failure ends the run.
class SmokeRun : Immovable {
 public:
  SmokeRun(Host& host, Supervisor& supervisor, const SmokeSettings& settings);

  void begin(const std::vector<ServiceSettings>& services);
  /// Fails the step that is under way, and shuts down.
  void fail(const std::string& problem, std::optional<std::string> output = std::nullopt);
  /// To be called once the supervisor has finished. The failed step, if there is one, comes last.
  const std::vector<SmokeStep>& conclude();

 private:
  void observe(const Event& event);
  void open_step(const std::string& name);
  void close_step();
  void go_on();
  void plan_checks();
  void await_ready();
  void check(const Command& command);
  void check(const Url& given);
  const Service& front_service() const;
  std::string children_output() const;
  bool has_failed() const { return !steps_.empty() && steps_.back().failure; }

  Host& host_;
  Supervisor& supervisor_;
  const SmokeSettings& settings_;
  std::shared_ptr<Observer> observer_;
  std::deque<Callback> plan_;
  int reloads_done_ = 0;
  bool awaits_ready_ = false;
  std::vector<SmokeStep> steps_;
  TimePoint step_began_;
  std::optional<OneShot> command_;
  std::optional<HttpGet> request_;
  Timer pause_{host_.loop};
  Timer deadline_{host_.loop};
};

}  // namespace reloader
