#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "watcher/watcher.hpp"

namespace reloader {

/// One party's trees, modules and further files. Subscriptions with equal specs share one walk.
class Subscription : Immovable {
 public:
  /// `on_news` is called from the loop when there are changes to take, when new trees are armed, and when the
  /// answer of is_unsettled() or has_rescanned() may have become better.
  Subscription(Watcher& watcher, Callback on_news);
  ~Subscription();

  /// Each file at most once.
  std::vector<Change> take_changes();
  /// Makes any event in any watched folder news, whatever it is about.
  void hear_all_events() { inbox_.wants_all_events = true; }

  /// Replaces the trees, with no gap.
  void watch_trees(const WatchSpec& spec);
  /// Whether the latest trees can miss no change.
  bool is_armed() const { return !inbox_.next_trees; }

  /// Adds a module, or changes its role. First sight is no change. Modules are checked in every period.
  void watch(const std::string& path, WatchedPath::Role role = WatchedPath::Role::data);
  void unwatch(const std::string& path) { modules_.erase(path); }

  /// Adds one of what may be very many files. False if it no longer has the stamp `seen`.
  bool watch_file(const std::string& path, Stamp seen, bool with_content);
  void unwatch_file(const std::string& path);
  /// Adds a missing path, which has changed once anything is there. False if something already is.
  bool watch_for(const std::string& path);
  /// Someone has listed this folder when it had the ctime `seen`, and no sooner than `not_before`. A newer
  /// name is a change if it is `accepted`.
  void watch_for_new_names(const std::string& folder, WallTime seen, WallTime not_before,
                           std::function<bool(std::string_view)> accepted);
  /// Makes a rename of this folder show at once in the files below it.
  void watch_way_through(const std::string& folder) { holder_for(folder); }
  /// Ends all that watch_for() has begun.
  void stop_seeking();
  /// For a change that is known by other means than the watcher's.
  void report(Change change);

  /// Whether changes may be on their way: the watcher is behind, or a pending file passes `test`.
  bool is_unsettled(const QuestionTest& test);
  bool has_rescanned(std::uint64_t number);

  bool is_in_trees(std::string_view real) const;
  /// Every watched file that exists, sorted.
  std::vector<std::string> files() const;

 private:
  WatchedPath& holder_for(std::string_view folder);

  Watcher& watcher_;
  Inbox inbox_;
  std::map<std::string, WatchedPath> modules_;
  std::map<std::string, WatchedPath, std::less<>> holders_;
};

}  // namespace reloader
