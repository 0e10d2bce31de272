#pragma once

#include <deque>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "watcher/detect/file_check.hpp"
#include "watcher/detect/poll_scan.hpp"
#include "watcher/tree/forest.hpp"

namespace reloader {

/// What the watcher keeps for one subscriber.
struct Inbox : Immovable {
  Inbox(IOLoop& loop, Callback callback) : on_news(std::move(callback)), bell(loop) {}

  Audience own;  ///< For all that is watched by name. What its trees are told ends up here too.
  std::shared_ptr<Forest> trees;
  std::shared_ptr<Forest> next_trees;             ///< Take over once they are armed.
  std::optional<std::uint64_t> awaited_progress;  ///< It rings once the watcher has got beyond this.
  bool wants_all_events = false;
  Callback on_news;
  Timer bell;
};

/// Knows the watched files of every subscription on one loop, and works through what events and polls turn
/// up:
///
///     event or stat -> Walk (folders) -> PendingFiles -> FileCheck -> each Inbox
///
/// It calls nobody: it only sets the bell of an inbox, which rings from the loop.
class Watcher : Immovable {
 public:
  Watcher(IOLoop& loop, ProblemHandler on_problem);

  /// Chooses between kernel events and polling alone. A new Watcher only polls.
  void use_events(bool wanted);

  // The periodic check, which autoreload leads.

  /// Follows the way to each module again, and gives the real paths of those that are files.
  std::vector<std::string> modules();
  /// Looks at a watched file, past any cache of its file system.
  FileInfo inspect_now(const std::string& real) const;
  /// Nothing if the file is not known, or if an equal stamp would prove nothing.
  std::optional<Stamp> last_stamp(const std::string& real) const;
  /// Has the file examined. If it has changed, everyone who watches it will hear.
  void look_closer(const std::string& real);
  /// Hashes an unchanged file, so that a save of the same bytes will be known.
  void remember_content(const std::string& real, const FileInfo& info) { contents_.learn(real, info); }
  /// Lets the scan of all other files go on, with its share of one period.
  void scan_on(Duration period);

  /// Works through what events have announced so far.
  void catch_up();
  /// Only reads the events that have come, which dates them.
  void hear_events();
  /// Looks at every file again. Returns the number to ask has_rescanned() with.
  std::uint64_t rescan();
  bool has_rescanned(std::uint64_t number) const { return number <= finished_sweep_; }
  /// If this changed file was found by polling, polls the others now: the rest of a burst may lie in folders
  /// that the rotation has passed. The watcher is behind until that is done.
  void poll_for_more(std::string_view real);
  /// A child is starting: what is half-written now must count when it is finished, whatever it then holds.
  void expose_unfinished() { pending_.expose_unfinished(); }
  /// Lists all trees here and now, for someone who only wants their files' names.
  void finish_listing() { walk_.run_until(TimePoint::max()); }

  /// Whether anyone watches the file at this real path, or will once the folders on its way are listed.
  bool is_watched(std::string_view real) const;

 private:
  friend class Subscription;

  bool is_behind() const;
  /// Grows with each slice, and with each file that is examined.
  std::uint64_t progress() const { return slices_ + check_.examined(); }
  std::shared_ptr<Forest> forest_for(const WatchSpec& spec);
  void run_slice();
  void examine_until(TimePoint deadline);
  void take_events();
  void start_over();
  void arm_new_forests();
  void deliver();
  void schedule();
  void poll_edited();

  struct Planted {
    std::weak_ptr<Forest> forest;
    std::optional<std::uint64_t> arming_sweep;
  };

  IOLoop& loop_;
  Index index_;
  PendingFiles pending_{loop_};
  ContentCache contents_;
  WatchedPaths paths_{index_, pending_, contents_};
  Symlinks links_{paths_};
  Walk walk_;
  FileCheck check_{loop_, index_, pending_, contents_, paths_, links_};
  PollScan scan_{loop_, index_, pending_, contents_, paths_, links_};
  std::optional<bool> use_events_;
  std::list<Planted> forests_;
  std::list<Inbox*> inboxes_;
  std::uint64_t finished_sweep_ = 0;  ///< All that it turned up has been examined too.
  std::uint64_t last_poll_ = 0;
  std::uint64_t poll_before_last_ = 0;
  std::uint64_t slices_ = 0;
  bool has_had_events_ = false;
  std::deque<std::string> being_edited_;  ///< Polled files, the latest first.
  TimePoint last_edit_;
  Timer edit_timer_{loop_};
  Timer timer_{loop_};
};

}  // namespace reloader
