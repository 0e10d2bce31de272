#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "supervisor/changes/gate.hpp"
#include "supervisor/changes/loop_guard.hpp"
#include "supervisor/changes/modules.hpp"
#include "supervisor/changes/triage.hpp"
#include "supervisor/event.hpp"

namespace reloader {

/// What all services of one supervisor share for watching.
struct Watching {
  Watching(Watcher& shared, IOLoop& loop) : watcher(shared), logs(loop) {}
  Watcher& watcher;
  OwnWrites logs;
};

/// One service's side of the watcher. It turns changed files into demands on the lifecycle, leaving out the
/// service's own writes, and tells the watcher what the child is made of.
class ChangeFeed : Immovable {
 public:
  struct Handlers {
    Callback on_armed;
    /// `path` is empty for what the build has written, which needs no mention.
    std::function<void(const std::string& path, const Consequence&)> on_change;
    /// After each batch of changes, and when outdated() may have changed.
    Callback on_batch_end;
    std::function<std::vector<pid_t>()> processes;
    Notifier notify;
  };

  ChangeFeed(IOLoop& loop, Watching& watching, const ServiceSettings& settings, Handlers handlers);

  /// The settings have changed.
  void reconfigure();
  Gate& gate() { return gate_; }
  void catch_up() { watching_.watcher.catch_up(); }
  /// Acts on what is known at once, delayed changes included.
  void hurry();
  /// Why the running child is older than the files, if nothing is under way to replace it.
  std::optional<std::string> outdated() const;

  void before_spawn();
  void prepare_child(Environment& environment);
  void on_ready();
  void before_stop();
  void on_exited(bool failed);

  void before_build();
  void prepare_build(Environment& environment) { authorship_.trace_build(environment); }
  void after_build();

 private:
  void on_changes(std::vector<Change> changes);
  void consider(const Change& change);
  bool is_not_loaded(const Change& change);
  void pass_on(const Change& change);
  void delay(const Change& change, const LoopGuard::Advice& advice);
  void release_delayed();
  void on_read(const std::string& path, bool outdated);
  Modules::Findings look_at_child();
  void keep_looking();
  void report_outdated(const std::string& path);
  void fall_back_to_tree(const std::optional<std::string>& reason);
  std::string shown(const std::string& path) const;

  IOLoop& loop_;
  Watching& watching_;
  const ServiceSettings& settings_;
  Handlers handlers_;
  Subscription subscription_;
  Modules modules_{settings_, subscription_};
  Authorship authorship_{loop_, watching_.watcher, watching_.logs};
  Triage triage_{settings_};
  Gate gate_;
  LoopGuard guard_;

  std::optional<TimePoint> running_since_;
  WallTime spawned_at_;
  bool child_writes_ = false;  ///< It has been proved to write watched files, so it stays under the shim.
  std::optional<std::string> opaque_;
  bool on_fallback_tree_ = false;
  std::optional<std::string> unbuilt_source_;
  bool mentioned_unbuilt_source_ = false;
  std::set<std::string> changed_python_;
  std::string python_cache_;

  bool building_ = false;
  bool build_makes_modules_ = false;
  WallTime build_started_;
  WallTime build_ended_;
  std::optional<WallTime> saved_during_build_;

  std::vector<Change> delayed_;
  Duration delay_ = 0s;
  std::vector<Change> found_outdated_;
  Timer delay_timer_{loop_};
  Timer look_timer_{loop_};
  Timer outdated_timer_{loop_};
};

}  // namespace reloader
