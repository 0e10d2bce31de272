#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "supervisor/builder.hpp"
#include "supervisor/changed_paths.hpp"
#include "supervisor/changes/change_feed.hpp"
#include "supervisor/generation.hpp"
#include "supervisor/held_sockets.hpp"
#include "supervisor/lifecycle.hpp"

namespace reloader {

/// One supervised command. It feeds the lifecycle with what happens, carries out its actions, and
/// reports all of it as events.
class Service : Immovable {
 public:
  struct Surroundings {
    Host& host;
    Watching* watching;  ///< Null in a smoke run, which also keeps all output and leaves nothing running.
    int lock;
    bool is_original;  ///< Not added by an edit, so a command that cannot be run ends reloader.
    Observer emit;
    /// Calls back once the requests in flight have finished.
    std::function<void(Callback)> drain;
  };

  /// Throws if a socket cannot be held.
  Service(Surroundings surroundings, ServiceSettings settings);

  /// Applies new settings, with a restart if the child depends on them. If it throws, nothing has changed.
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
  const Status& status() const { return status_; }
  const lifecycle::State& state() const { return state_; }
  bool is_armed() const { return armed_; }
  bool has_been_ready() const { return has_been_ready_; }
  const Generation* child() const { return child_.get(); }

 private:
  void post(lifecycle::Input input);
  void digest(const lifecycle::Input& input);
  void on_change(const std::string& path, const Consequence& consequence);

  void perform(lifecycle::action::StartBuild);
  void perform(lifecycle::action::CancelBuild);
  void perform(lifecycle::action::Spawn);
  void perform(lifecycle::action::Prepare);
  void perform(lifecycle::action::StopChild);
  void perform(lifecycle::action::SignalChild);
  void perform(lifecycle::action::KeepChild);
  void perform(lifecycle::action::Refresh);
  void perform(lifecycle::action::HandleExit exit);

  Builder::Handlers builder_handlers();
  Generation::Handlers child_handlers(int generation);
  void on_build_done(const Task::Result& result);
  void on_child_ready(int generation);
  void on_child_exited(int generation, const ExitStatus& status);
  void on_child_gone(int generation);

  JobSpec job_spec(const Command& command, std::function<void(Environment&)> adjust) const;
  void announce(event::Changed::Action action);
  void publish_status();
  void emit(decltype(Event::what) what) const;
  void notify(event::Notice::Level level, const std::string& text) const { emit(event::Notice{level, text}); }

  Surroundings surroundings_;
  IOLoop& loop_ = surroundings_.host.loop;
  Task::Leftovers leftovers_ =
      surroundings_.watching != nullptr ? Task::Leftovers::let_go : Task::Leftovers::kill;
  ServiceSettings settings_;
  std::optional<Label> label_;
  HeldSockets sockets_;

  lifecycle::State state_;
  std::deque<lifecycle::Input> inputs_;
  lifecycle::Demand batch_;
  bool armed_ = false;
  bool has_been_ready_ = false;

  ChangedPaths changed_;      ///< Since the child last started or was signalled.
  ChangedPaths unannounced_;  ///< Since the last line that gave a cause.
  std::string other_cause_;   ///< Why a restart is due, if not for files.
  Status status_;
  static constexpr std::string_view kFirstStart = "first start";
  std::string cause_{kFirstStart};
  std::string result_;
  std::string failure_output_;
  std::optional<std::string> mentioned_obstacle_;
  TimePoint build_started_;
  std::optional<TimePoint> signalled_;
  ExitStatus last_exit_;
  bool never_ran_ = false;
  bool told_to_stop_ = false;

  Timer calm_timer_{loop_};
  Timer retry_timer_{loop_};
  std::optional<ChangeFeed> feed_;
  Builder builder_{surroundings_.host, leftovers_, builder_handlers()};
  std::unique_ptr<Generation> child_;
};

}  // namespace reloader
