#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "supervisor/changes/change_feed.hpp"
#include "supervisor/ready/held_sockets.hpp"
#include "supervisor/service/builder.hpp"
#include "supervisor/service/status_reporter.hpp"

namespace reloader {

/// One supervised command. It feeds the lifecycle with what happens, and carries out its actions.
class Service : Immovable {
 public:
  struct Surroundings {
    Host& host;
    Watching* watching;  ///< Null in a smoke run, which also keeps all output and leaves nothing running.
    HeldSockets& sockets;
    int lock;
    bool is_original;  ///< Not added by an edit, so a command that cannot be run ends reloader.
    Observer emit;
    /// See Order.
    std::function<bool()> must_wait_to_start;
    std::function<bool(bool is_news)> must_wait_to_stop;
    /// Calls back once the requests in flight have finished.
    std::function<void(Callback)> drain;
  };

  Service(Surroundings surroundings, ServiceSettings settings);

  /// Applies new settings, with a restart if the child depends on them.
  void reconfigure(ServiceSettings settings, const std::string& cause);
  /// With a label the service shares the screen and gets no stdin. It applies from the next start.
  void set_label(std::optional<Label> label) { label_ = std::move(label); }

  void start() { post(lifecycle::input::Start{}); }
  void stop() { post(lifecycle::input::Stop{}); }
  /// Cuts a stop short.
  void kill();
  void restart(const std::string& cause, bool with_build);
  /// Acts at once on the changes so far. False while some are still being looked at.
  bool hurry();

  const ServiceSettings& settings() const { return settings_; }
  const Status& status() const { return narrator_.status(); }
  const lifecycle::State& state() const { return state_; }
  bool is_armed() const { return armed_; }
  bool has_been_ready() const { return narrator_.has_been_ready(); }
  const Generation* child() const { return child_.get(); }

 private:
  void on_change(const std::string& path, const Consequence& consequence);
  void post(lifecycle::Input input);
  void step(const lifecycle::Input& input, lifecycle::Calm calm);
  lifecycle::Calm assess_files(bool is_news);
  void publish_status();

  void perform(lifecycle::action::StartBuild action);
  void perform(lifecycle::action::CancelBuild action);
  void perform(lifecycle::action::Spawn action);
  void perform(lifecycle::action::Prepare action);
  void perform(lifecycle::action::StopChild action);
  void perform(lifecycle::action::SignalChild action);
  void perform(lifecycle::action::KeepChild action);
  void perform(lifecycle::action::Refresh action);
  void perform(lifecycle::action::HandleExit action);

  void on_build_done(const Task::Result& result);
  void on_child_ready();
  void on_child_late();
  void on_child_exited(const ExitStatus& status);
  void on_child_gone();
  void retry_after(Duration delay);

  JobSpec job_spec(const Command& command, bool is_child);
  Notifier notifier();

  Surroundings surroundings_;
  IOLoop& loop_ = surroundings_.host.loop;
  Task::Leftovers leftovers_ =
      surroundings_.watching != nullptr ? Task::Leftovers::let_go : Task::Leftovers::kill;
  ServiceSettings settings_;
  std::optional<Label> label_;
  std::vector<HeldPort> ports_;

  lifecycle::State state_;
  std::deque<lifecycle::Input> inputs_;
  lifecycle::Demand batch_;
  Narrator narrator_{settings_, state_, surroundings_.emit};
  ChangedPaths changed_;  ///< Since the child last started or was signalled.
  bool armed_ = false;
  ExitStatus last_exit_;
  bool never_ran_ = false;
  bool told_to_stop_ = false;
  std::optional<TimePoint> signalled_;
  TimePoint build_started_;

  Timer calm_timer_{loop_};
  Timer retry_timer_{loop_};
  std::optional<ChangeFeed> feed_;
  Builder builder_;
  std::unique_ptr<Generation> child_;
};

}  // namespace reloader
