#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "supervisor/access/inputs.hpp"
#include "supervisor/changes/build_record.hpp"
#include "supervisor/changes/change_policy.hpp"
#include "supervisor/changes/gate.hpp"
#include "supervisor/changes/restart_backoff.hpp"

namespace reloader {

/// One service's side of the watcher. It turns changed files into demands on the lifecycle:
///
///     Subscription -> Authorship (ours?) -> Triage (what for?) -> LoopGuard (when?) -> Gate -> Service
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
  /// Judges earlier changes again, by the present rules.
  void replay(const std::vector<std::string>& paths);
  Gate& gate() { return gate_; }
  void catch_up() { watcher_.catch_up(); }
  /// Acts on what is known at once, delayed changes included.
  void hurry();
  /// Why the running child is older than the files, if nothing is under way to replace it.
  std::optional<std::string> outdated() const;

  /// Not before the old child is gone, if it is going: it could still write a cache from the old text.
  void remove_old_bytecode();
  void before_spawn();
  void prepare_child(Environment& environment) {
    footprint_.prepare(environment, child_writes_ || guard_.wants_proof());
  }
  void on_ready() { footprint_.on_ready(); }
  void on_failure() { footprint_.on_failure(); }
  void before_stop() { authorship_.claim_open_files(handlers_.processes(), true); }

  void before_build();
  void prepare_build(Environment& environment) { authorship_.trace_build(environment); }
  void after_build();

 private:
  void on_changes(const std::vector<Change>& changes);
  void consider(const Change& change);
  void pass_on_build_products();
  void note_child_write(const Change& change);
  bool is_newer_than_executable(WallTime time) const;
  void note_unbuilt_source(const Change& change);
  void pass_on(const std::string& path, const Consequence& consequence);
  void delay(const Change& change, const Consequence& consequence, const LoopGuard::Advice& advice);
  void release_delayed();
  std::string shown(const std::string& path) const;

  IOLoop& loop_;
  Watcher& watcher_;
  const ServiceSettings& settings_;
  Handlers handlers_;
  Subscription subscription_;
  Authorship authorship_;
  Footprint footprint_;
  BuildRecord build_{authorship_};
  Triage triage_{settings_};
  LoopGuard guard_;
  Gate gate_;

  bool child_writes_ = false;  ///< It has been proved to write watched files, so it stays under the shim.
  std::optional<std::pair<std::string, WallTime>> unbuilt_source_;  ///< And when it changed.
  bool mentioned_unbuilt_source_ = false;
  std::set<std::string> changed_python_;

  std::map<std::string, Consequence> delayed_;
  Duration delay_ = 0s;
  Timer delay_timer_{loop_};
};

}  // namespace reloader
