#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "watcher/detect/poll_scan.hpp"
#include "watcher/tree/walk.hpp"

namespace reloader {

class Subscription;

/// Knows the watched files of every subscription on one loop, and tells each of its changes.
///
///     event or stat -> Walk (folders) -> Suspects (files) -> each Audience's inbox -> Subscription
class Watcher : Immovable {
 public:
  Watcher(IOLoop& loop, ProblemHandler on_problem);
  ~Watcher();

  /// Chooses between kernel events and polling alone. A new Watcher only polls.
  void use_events(bool wanted);

  /// One period's work: checks all modules now, and lets the audit go on with the trees.
  void reload_on_update(Duration period);

  /// Whether anyone watches the file at this real path.
  bool is_watched(std::string_view real) const;

  /// A child is starting: what is half-written now must count when it is finished, whatever it then holds.
  void expose_unfinished() { suspects_.expose_unfinished(); }

  /// If this changed file was found by polling, polls the others now: the rest of a burst may lie in folders
  /// that the rotation has passed. Subscriptions are unsettled until that is done.
  void poll_for_more(std::string_view real);

  /// Lists all trees here and now, for someone who only wants their files' names.
  void finish_listing();

  /// Reports what events have announced so far.
  void catch_up();
  /// Checks all modules now and reports the result.
  void check_modules();
  /// Looks at every file again, reports the result, and then calls `done`.
  void rescan(Callback done);

 private:
  friend class Subscription;
  struct Trees;

  std::shared_ptr<Trees> trees_for(const WatchSpec& spec);
  void run_slice();
  void examine_until(TimePoint deadline);
  void take_events();
  void start_over();
  void arm_new_trees();
  void deliver();
  void schedule();

  IOLoop& loop_;
  Index index_;
  Targets targets_{index_, suspects_};
  Suspects suspects_{loop_, index_, targets_, links_};
  Links links_{targets_};
  Walk walk_;
  Audit audit_{loop_, index_, links_, suspects_};
  std::optional<bool> use_events_;
  std::list<Trees*> trees_;
  std::list<Subscription*> subscriptions_;
  std::vector<Callback> after_walk_;
  bool examining_ = false;
  int polls_owed_ = 0;
  Timer timer_{loop_};
};

/// One party's trees and modules. Subscriptions with equal specs share one walk.
class Subscription : Immovable {
 public:
  using ChangeHandler = std::function<void(const std::vector<Change>&)>;

  /// `on_change` must not destroy any subscription.
  Subscription(Watcher& watcher, ChangeHandler on_change);
  ~Subscription();

  /// Replaces the trees, with no gap. `on_armed` is called from the loop once the new ones can miss no
  /// change.
  void watch_trees(const WatchSpec& spec, Callback on_armed);

  /// Adds a module, or changes its role. First sight is no change.
  void watch(const std::string& path, Target::Role role = Target::Role::data);
  void unwatch(const std::string& path) { modules_.erase(path); }

  /// Whether changes may be on their way: the watcher is behind, or a suspect passes `test`.
  bool is_unsettled(const std::function<bool(const OpenQuestion&)>& test) const;

  bool is_in_trees(std::string_view real) const;
  /// Every watched file that exists, sorted.
  std::vector<std::string> files() const;

 private:
  friend class Watcher;

  std::vector<Change> collect_changes();

  Watcher& watcher_;
  ChangeHandler on_change_;
  Callback on_armed_;
  Audience module_audience_;
  std::map<std::string, Target> modules_;
  std::shared_ptr<Watcher::Trees> trees_;
  std::shared_ptr<Watcher::Trees> next_trees_;  ///< Take over once they are armed.
};

}  // namespace reloader
