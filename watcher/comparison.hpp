#pragma once

#include <cstdint>

#include "watcher/file_table.hpp"
#include "watcher/inotify.hpp"

namespace reloader {

/// Files up to this size are hashed whenever they change.
inline constexpr std::uint64_t kSmallFile = std::uint64_t{1} << 20;
inline constexpr std::uint64_t kLargestHashedModule = std::uint64_t{256} << 20;

/// What the events since a file was last accepted have said. All false where it is polled.
struct Hints {
  bool wrote = false;
  bool attributes = false;
  bool open = false;  ///< Written to, and not closed since.

  void add(FolderEvent::What event);
  bool any() const { return wrote || attributes; }
};

/// The one definition of a change, for a file that was known and still exists.
bool is_change(const FileEntry& before, const FileInfo& now, ContentHash hash, const Hints& hints,
               WallTime listed_at);

/// Fills in an unknown hash, provided that the file is still as the entry remembers it.
void learn_hash(FileEntry& entry, const std::string& real, const FileInfo& info);

}  // namespace reloader
