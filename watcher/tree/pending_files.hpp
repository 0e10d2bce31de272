#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "loop/ioloop.hpp"
#include "watcher/change.hpp"
#include "watcher/fs/inotify.hpp"

namespace reloader {

/// What the events since a file was last accepted have said. All false where it is polled.
struct Hints {
  bool wrote = false;
  bool attributes = false;
  bool open = false;  ///< Written to, and not closed since.
  bool closed = false;
  bool exposed = false;  ///< A child has been started while it was half-written.

  void add(FolderEvent::What event);
  bool any() const { return wrote || attributes; }
};

/// A file that may have changed, and has not come to rest.
struct PendingFile {
  Hints hints;
  std::optional<Change::Heard> heard;
  TimePoint added;
  TimePoint due;
  TimePoint prodded;  ///< The last event that might have been its close.
  Stamp seen;
  TimePoint seen_since;
  bool is_new_link = false;
  bool being_written = false;
  bool outwaited = false;  ///< It counts although it is still open.
};

/// The files that need a closer look, by real path, each with the time for it. Events and polling both end up
/// here.
class PendingFiles {
 public:
  using Files = std::map<std::string, PendingFile, std::less<>>;

  explicit PendingFiles(const IOLoop& loop) : loop_(loop) {}

  void add(const std::string& real, std::optional<FolderEvent::What> event = std::nullopt);
  /// For a file that has just been added for one half of a rename. The events of a draft date its new name
  /// too.
  void note_rename(const std::string& real, std::uint32_t rename);
  /// For a file whose folder has gone or been swapped, which gives it no event of its own.
  void add_as_replaced(const std::string& real);
  bool contains(std::string_view real) const { return files_.contains(real); }
  const Files& all() const { return files_; }

  std::optional<TimePoint> next_due() const;
  /// The file that is due first. There must be one.
  Files::value_type& next() { return *files_.find(agenda_.begin()->second); }
  void put_off(Files::value_type& file, TimePoint due);
  void remove(const Files::value_type& file);

  /// Makes each file that is being written now count as changed, even if it ends up with its old bytes.
  void expose_unfinished();

 private:
  const IOLoop& loop_;
  Files files_;
  std::set<std::pair<TimePoint, std::string_view>> agenda_;
  std::pair<std::uint32_t, TimePoint> last_rename_;  ///< And the first event of its old name.
};

}  // namespace reloader
