#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "watcher/detect/comparison.hpp"
#include "watcher/tree/index.hpp"

namespace reloader {

class Links;
class Targets;

/// A file whose fate is not known yet.
struct OpenQuestion {
  const std::string& real;
  Duration age;
  bool being_written;
};

/// The files that may have changed. Events and polling both end up here; each suspect is looked at until
/// it has come to rest, and if it has changed, everyone who watches it is told.
class Suspects {
 public:
  Suspects(IOLoop& loop, Index& index, const Targets& targets, Links& links)
      : loop_(loop), index_(index), targets_(targets), links_(links) {}

  void raise(const std::string& real, std::optional<FolderEvent::What> event = std::nullopt);
  /// Raises a known file unless `info` proves it unchanged.
  void check(Folder& folder, FileEntry& entry, const FileInfo& info);
  /// As check(), and makes sure that the content's hash is known.
  void check_module(const std::string& real);
  void check_recently_changed();
  /// Remembers a file as it is now, unless it is known already.
  void take_first_sight(const std::string& real);

  /// Hashes a file that is still as its entry says, so that a save of the same bytes will be known.
  void learn_content(const FileEntry& entry, const std::string& real, const FileInfo& info);

  /// Whether anyone watches a file of this name.
  bool is_wanted(const Folder& folder, std::string_view name) const;

  /// Makes each file that is being written now count as changed, even if it ends up with its old bytes.
  void expose_unfinished();

  /// Examines the suspects that are due, until `deadline`.
  void examine_until(TimePoint deadline);
  std::optional<TimePoint> next_due() const;
  /// Whether the last examine_until() left any that were due.
  bool has_backlog() const { return !agenda_.empty() && agenda_.begin()->first <= examined_at_; }

  /// Whether `test` holds for any suspect that `audience` watches.
  bool any_for(const Audience& audience, const std::function<bool(const OpenQuestion&)>& test) const;

 private:
  struct Suspect {
    Hints hints;
    TimePoint raised;
    TimePoint due;
    TimePoint prodded;  ///< The last event that might have been its close.
    Stamp seen;
    TimePoint seen_since;
    bool is_new_link = false;
    bool being_written = false;
    bool outwaited = false;  ///< It counts although it is still open.
  };
  using Item = std::map<std::string, Suspect, std::less<>>::value_type;

  /// Decides, or says when to look again.
  std::optional<TimePoint> examine(const std::string& real, Suspect& suspect);
  std::optional<TimePoint> await_rest(const std::string& real, Suspect& suspect, const Folder& folder,
                                      bool fleeting);
  void note_absence(const std::string& real, Folder& folder, FileEntry& entry);
  void report(Folder& folder, const Change& change);
  void schedule(Item& item, TimePoint due);

  IOLoop& loop_;
  Index& index_;
  const Targets& targets_;
  Links& links_;
  std::map<std::string, Suspect, std::less<>> suspects_;
  std::set<std::pair<TimePoint, std::string_view>> agenda_;
  TimePoint examined_at_;
  Contents contents_;
  std::deque<std::string> recently_changed_;
};

}  // namespace reloader
