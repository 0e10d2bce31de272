#include "watcher/fs/stamp.hpp"

#include <sys/stat.h>
#include <xxhash.h>

#include <array>

namespace reloader {
namespace {

std::uint32_t digest(WallTime time, std::uint64_t number) {
  const std::array<std::uint64_t, 2> both{static_cast<std::uint64_t>(time.time_since_epoch().count()),
                                          number};
  return static_cast<std::uint32_t>(XXH3_64bits(both.data(), sizeof both));
}

FileKind kind_of(mode_t mode) {
  if (S_ISREG(mode)) return FileKind::file;
  if (S_ISDIR(mode)) return FileKind::folder;
  return S_ISLNK(mode) ? FileKind::link : FileKind::other;
}

FileInfo with_names(FileInfo info, std::uint64_t count) {
  info.has_other_names = info.kind == FileKind::file && count > 1;
  return info;
}

FileInfo info_of(const struct stat& status) {
  return with_names(FileInfo::from(status.st_mode, to_wall_time(status.st_mtim), to_wall_time(status.st_ctim),
                                   status.st_ino, status.st_size),
                    status.st_nlink);
}

}  // namespace

FileInfo FileInfo::from(std::uint32_t mode, WallTime modified, WallTime changed, std::uint64_t inode,
                        std::uint64_t size) {
  const bool executable = (mode & S_IXUSR) != 0;
  const Stamp stamp{digest(modified, 2 * size + (executable ? 1 : 0)), digest(changed, inode)};
  return {kind_of(mode), stamp, modified, changed, inode, size, executable};
}

bool FileInfo::is_racy() const {
  // The kernel stamps files from a clock that ticks every 1 to 10 ms. Some file systems keep whole seconds.
  const bool whole_seconds = changed.time_since_epoch() % 1s == 0s;
  return std::chrono::abs(WallClock::now() - changed) < (whole_seconds ? 2020ms : 20ms);
}

FileInfo inspect_at(int folder, const char* name, bool fresh) {
  const int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
  // Only statx can bypass the kernel's cache, but a sandbox may forbid it.
  if (struct statx seen;
      fresh && ::statx(folder, name, flags | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &seen) == 0) {
    const auto time = [](const statx_timestamp& at) { return to_wall_time({at.tv_sec, at.tv_nsec}); };
    return with_names(FileInfo::from(seen.stx_mode, time(seen.stx_mtime), time(seen.stx_ctime), seen.stx_ino,
                                     seen.stx_size),
                      seen.stx_nlink);
  }
  struct stat status;
  return ::fstatat(folder, name, &status, flags) == 0 ? info_of(status) : FileInfo();
}

FileInfo inspect_target(const std::string& path) {
  struct stat status;
  return ::stat(path.c_str(), &status) == 0 ? info_of(status) : inspect(path);
}

std::uint64_t hash_text(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

}  // namespace reloader
