#pragma once

#include <optional>

#include "watcher/fs/content_cache.hpp"
#include "watcher/tree/file_table.hpp"
#include "watcher/tree/pending_files.hpp"

namespace reloader {

/// A file that was known and still exists, then and now.
struct Comparison {
  const FileEntry& before;
  std::optional<Content> old_content;
  const FileInfo& now;
  std::optional<Content> content;
  Hints hints;
  WallTime listed_at;

  /// The one definition of a change. A stamp that differs only leads here.
  std::optional<Change::What> verdict() const;
};

}  // namespace reloader
