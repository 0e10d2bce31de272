#pragma once

#include <optional>

#include "watcher/fs/content_cache.hpp"
#include "watcher/fs/inotify.hpp"
#include "watcher/tree/audience.hpp"
#include "watcher/tree/file_table.hpp"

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

/// A file that was known and still exists, then and now.
struct Comparison {
  const FileEntry& before;
  std::optional<Content> old_content;
  const FileInfo& now;
  std::optional<Content> content;
  Hints hints;
  WallTime listed_at;

  /// The one definition of a change.
  std::optional<Change::What> verdict() const;
};

}  // namespace reloader
