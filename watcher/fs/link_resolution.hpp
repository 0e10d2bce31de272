#pragma once

#include <optional>
#include <string>
#include <vector>

#include "watcher/fs/stamp.hpp"

namespace reloader {

/// The kernel follows no more symlinks than this in one path: see path_resolution(7).
inline constexpr int kMostLinks = 40;

/// Where a path leads, and every place at which that could change.
struct Resolution {
  /// The real path at the end; for a missing file, where it would be.
  std::string real;
  FileKind kind = FileKind::missing;
  /// The real path of each symlink on the way, and of the first part that is missing.
  std::vector<std::string> hops;
  bool operator==(const Resolution&) const = default;
};

Resolution resolve_path(const std::string& path);

/// The ctime of what a path leads to. A file that is gone has left that on the folder that it was in.
WallTime last_change_at(const std::string& path);

std::optional<std::string> read_link(const std::string& path);

}  // namespace reloader
