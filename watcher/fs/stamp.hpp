#pragma once

#include <fcntl.h>

#include <cstdint>
#include <string>

#include "loop/base/time.hpp"

namespace reloader {

/// A file's times can lag the clock by this much.
inline constexpr Duration kClockGrain = 10ms;

enum class FileKind : std::uint8_t { missing, file, folder, link, other };

/// What is remembered of a file's metadata. It is kept for every watched file, so it is small.
struct Stamp {
  std::uint32_t shape = 0;  ///< A digest of the modification time, the size and the execute bit.
  std::uint32_t rest = 0;   ///< A digest of the ctime and the inode number.
  bool operator==(const Stamp&) const = default;
};

struct FileInfo {
  FileKind kind = FileKind::missing;
  Stamp stamp;
  WallTime modified;
  WallTime changed;  ///< ctime, which no program can set.
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  bool executable = false;
  bool has_other_names = false;

  /// From the fields of stat(2), wherever they were read.
  static FileInfo from(std::uint32_t mode, WallTime modified, WallTime changed, std::uint64_t inode,
                       std::uint64_t size);

  /// Whether the stamp is so young that another write could still get the same one.
  bool is_racy() const;
};

/// Looks at `name` in an open folder, or at the descriptor itself if `name` is empty. Follows no symlink
/// at the end. `fresh` makes a network or FUSE file system bypass its cache.
FileInfo inspect_at(int folder, const char* name, bool fresh = false);

inline FileInfo inspect(const std::string& path, bool fresh = false) {
  return inspect_at(AT_FDCWD, path.c_str(), fresh);
}

/// Looks at what a path leads to; or at the symlink, if that leads nowhere.
FileInfo inspect_target(const std::string& path);

/// A short digest of any text.
std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0);

}  // namespace reloader
