#include "watcher/stamp.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>

#include "loop/fd.hpp"

namespace reloader {
namespace {

WallTime to_wall_time(const statx_timestamp& time) {
  return reloader::to_wall_time({.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec});
}

FileKind kind_of(mode_t mode) {
  if (S_ISREG(mode)) return FileKind::file;
  if (S_ISDIR(mode)) return FileKind::folder;
  return S_ISLNK(mode) ? FileKind::link : FileKind::other;
}

}  // namespace

bool FileInfo::is_racy() const {
  // The kernel stamps files from a clock that ticks every 1 to 10 ms. Some file systems keep whole seconds.
  const bool whole_seconds = changed.time_since_epoch() % 1s == 0s;
  return std::chrono::abs(WallClock::now() - changed) < (whole_seconds ? 2020ms : 20ms);
}

FileInfo inspect_at(int folder, const char* name, bool fresh) {
  struct statx status;
  const int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | (fresh ? AT_STATX_FORCE_SYNC : 0);
  if (::statx(folder, name, flags, STATX_BASIC_STATS, &status) != 0) return {};
  const WallTime changed = to_wall_time(status.stx_ctime);
  const std::uint64_t rest = XXH3_64bits_withSeed(&changed, sizeof changed, status.stx_ino);
  return {.kind = kind_of(status.stx_mode),
          .stamp = {to_wall_time(status.stx_mtime), static_cast<std::uint32_t>(status.stx_size),
                    static_cast<std::uint32_t>(rest)},
          .changed = changed,
          .inode = status.stx_ino,
          .device = makedev(status.stx_dev_major, status.stx_dev_minor),
          .size = status.stx_size,
          .executable = (status.stx_mode & S_IXUSR) != 0};
}

ContentHash hash_file(const std::string& path, const FileInfo& info) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  if (!file) return kUnknownHash;
  ContentHash hash = info.executable ? 2 : 1;
  std::array<char, 65536> block;
  for (std::uint64_t left = info.size; left > 0;) {
    const ssize_t count = ::read(file.get(), block.data(), block.size());
    if (count <= 0) return kUnknownHash;
    hash = hash_text({block.data(), static_cast<std::size_t>(count)}, hash);
    left -= std::min(left, static_cast<std::uint64_t>(count));
  }
  return inspect_at(file.get(), "").stamp == info.stamp ? hash : kUnknownHash;
}

std::uint64_t hash_text(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

}  // namespace reloader
