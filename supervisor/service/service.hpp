#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "supervisor/changes/feed.hpp"
#include "supervisor/ready/held_sockets.hpp"
#include "supervisor/service/builder.hpp"
#include "supervisor/service/job_specs.hpp"
#include "supervisor/service/status_reporter.hpp"

namespace reloader {

/// One supervised command. It feeds the lifecycle with what happens, and carries out its actions.
class Service : Immovable {
 public:
  struct Surroundings {
    Host& host;
    /// Gets the service's settings, and what to call when there is news.
    std::function<std::unique_ptr<Feed>(const ServiceSettings&, Callback)> make_feed;
    HeldSockets& sockets;
    int lock;
    bool is_smoke;     ///< All output is kept, no input is read, and nothing is left running.
    bool is_original;  ///< Not added by an edit.
    Observer emit;
    /// The state has moved. It must do no more than set a timer.
    Callback on_moved;
    /// Calls back from the loop once the requests in flight have finished. False if there are none to wait
    /// for.
    std::function<bool(Callback)> drain;
  };

  Service(Surroundings surroundings, ServiceSettings settings);

  /// Applies new settings, with a restart if the child depends on them.
  void reconfigure(ServiceSettings settings, const std::string& cause);
  /// Applies from the next start.
  void set_label(std::optional<Label> label);
  /// Nothing for a service that neither comes after another nor has one after it.
  void set_turn(std::optional<lifecycle::input::Turn> turn, bool has_dependents);

  void start();
  void stop() { post(lifecycle::input::Stop{}); }
  /// Cuts a stop short.
  void kill();
  void restart(const std::string& cause, bool with_build, bool is_requested = true);
  void pause(bool on) { post(lifecycle::input::Pause{on}); }
  /// Acts at once on the changes so far. The status says when none is left to be looked at.
  void check();
  /// Makes sure that the child still listens where it did.
  void look_at_ports();

  const ServiceSettings& settings() const { return settings_; }
  const Status& status() const { return reporter_.status(); }
  const lifecycle::State& state() const { return state_; }
  const Feed& feed() const { return *feed_; }
  bool has_been_ready() const { return reporter_.has_been_ready(); }
  const Generation* child() const { return child_.get(); }
  Generation* child() { return child_.get(); }
  bool has_own_terminal() const {
    return child_ && child_->pid() ? child_->job().has_own_terminal() : specs_.has_own_terminal();
  }
  /// A task that others come after, such as a migration.
  bool is_prerequisite() const { return has_dependents_ && settings_.child.is_task(); }

 private:
  void post(lifecycle::Input input);
  void step(const lifecycle::Input& input, Calm calm = Calm::unsettled);
  void take_news(bool look_first);
  void look_at_files();
  void publish_status();

  void perform(const lifecycle::action::StartBuild& action);
  void perform(lifecycle::action::CancelBuild action);
  void perform(lifecycle::action::Spawn action);
  void perform(lifecycle::action::BootStandby action);
  void perform(lifecycle::action::DropStandby action);
  void perform(lifecycle::action::Prepare action);
  void perform(lifecycle::action::StopChild action);
  void perform(lifecycle::action::SignalChild action);
  void perform(lifecycle::action::KeepChild action);
  void perform(lifecycle::action::Refresh action);
  void perform(lifecycle::action::ReportExit action);
  void perform(lifecycle::action::ReportDeathBySignal action);
  void perform(lifecycle::action::RetryAfter action);

  std::unique_ptr<Generation> make_generation(JobSpec spec);
  /// Why the next start cannot be the standby's; that is then gone.
  std::optional<std::string> reject_standby();
  void plan_standby(Duration delay);

  void on_build_done(const OneShot::Result& result, std::size_t steps_done);
  void on_child_ready();
  void on_child_late();
  void on_child_exited(const ExitStatus& status);
  void on_child_gone();
  /// False if there is none.
  bool run_hook();

  Surroundings surroundings_;
  IOLoop& loop_ = surroundings_.host.loop;
  OneShot::Leftovers leftovers_ =
      surroundings_.is_smoke ? OneShot::Leftovers::kill : OneShot::Leftovers::let_go;
  ServiceSettings settings_;
  std::vector<HeldPort> ports_;

  lifecycle::State state_;
  std::deque<lifecycle::Input> inputs_;  ///< An action may be answered at once, and that waits its turn.
  bool takes_turns_ = false;
  bool has_dependents_ = false;
  StatusReporter reporter_{settings_, state_, surroundings_.emit};
  ChangedPaths changed_;  ///< Since the child last started or was signalled.
  ChangedPaths given_;    ///< To the running child.
  std::string deferred_path_;
  PortHints port_hints_;
  bool told_to_stop_ = false;
  TimePoint build_started_;

  Timer calm_timer_{loop_};
  Timer retry_timer_{loop_};
  std::unique_ptr<Feed> feed_;
  JobSpecs specs_;
  Builder builder_;
  std::string build_step_;
  std::unique_ptr<Generation> child_;
  std::unique_ptr<Generation> standby_;
  std::optional<event::Warmth> warmth_;  ///< Of the latest start.
  bool told_of_no_standby_ = false;
  Timer standby_timer_{loop_};
};

}  // namespace reloader
