#pragma once

#include <deque>
#include <functional>
#include <string>

#include "watcher/tree/symlinks.hpp"

namespace reloader {

/// A file whose fate is not known yet.
struct OpenQuestion {
  const std::string& real;
  Duration age;
  bool being_written;
};
using QuestionTest = std::function<bool(const OpenQuestion&)>;

/// Looks at each pending file until it has come to rest, and if it has changed, tells everyone who watches
/// it.
class FileCheck {
 public:
  FileCheck(const IOLoop& loop, Index& index, PendingFiles& pending, ContentCache& contents,
            WatchedPaths& paths, Symlinks& links)
      : loop_(loop), index_(index), pending_(pending), contents_(contents), paths_(paths), links_(links) {}

  /// Examines the files that are due, until `deadline`.
  void run_until(TimePoint deadline);
  /// Whether the last run left any that were due.
  bool has_backlog() const;
  std::uint64_t examined() const { return examined_; }

  /// Whether `test` holds for any pending file that `audience` watches.
  bool any_for(const Audience& audience, const QuestionTest& test) const;
  /// The real paths of the polled files that have changed last, the latest at the end.
  const std::deque<std::string>& recently_changed() const { return recently_changed_; }

 private:
  /// Decides, or says when to look again.
  std::optional<TimePoint> examine(const std::string& real, PendingFile& file);
  std::optional<TimePoint> examine_file(const std::string& real, PendingFile& file, Folder& folder,
                                        const FileInfo& info);
  std::optional<TimePoint> await_rest(const std::string& real, PendingFile& file, const Folder& folder,
                                      bool fleeting);
  void note_absence(const std::string& real, Folder& folder, FileEntry& entry);
  void report(Folder& folder, const Change& change);
  void tell_holders(const Folder& folder, const Change& change) const;

  const IOLoop& loop_;
  Index& index_;
  PendingFiles& pending_;
  ContentCache& contents_;
  WatchedPaths& paths_;
  Symlinks& links_;
  TimePoint ran_at_;
  std::uint64_t examined_ = 0;
  std::deque<std::string> recently_changed_;
};

}  // namespace reloader
