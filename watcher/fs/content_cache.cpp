#include "watcher/fs/content_cache.hpp"

#include <unistd.h>

#include <array>
#include <bit>

#include "loop/base/fd.hpp"

namespace reloader {
namespace {

constexpr std::size_t kGenerationSize = 16384;

std::uint64_t key_of(Stamp stamp) {
  return std::bit_cast<std::uint64_t>(stamp);
}

}  // namespace

std::optional<Content> read_content(const std::string& path, const FileInfo& info) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  if (!file) return std::nullopt;
  Content content{info.executable ? 1U : 0U, info.modified, info.size & (UINT64_MAX >> 1), info.executable};
  std::array<char, 65536> block;
  for (std::uint64_t left = info.size; left > 0;) {
    const ssize_t count = ::read(file.get(), block.data(), block.size());
    if (count <= 0) return std::nullopt;
    content.hash = hash_text({block.data(), static_cast<std::size_t>(count)}, content.hash);
    left -= std::min(left, static_cast<std::uint64_t>(count));
  }
  return inspect_at(file.get(), "").stamp == info.stamp ? std::optional(content) : std::nullopt;
}

std::optional<Content> ContentCache::find(Stamp stamp) {
  if (const auto found = young_.find(key_of(stamp)); found != young_.end()) return found->second;
  const auto aged = old_.extract(key_of(stamp));
  if (!aged) return std::nullopt;
  remember(stamp, aged.mapped());
  return aged.mapped();
}

void ContentCache::learn(const std::string& path, const FileInfo& info) {
  if (info.kind != FileKind::file || find(info.stamp)) return;
  if (const auto content = read_content(path, info)) remember(info.stamp, *content);
}

void ContentCache::replace(Stamp old_stamp, Stamp stamp, const std::optional<Content>& content) {
  young_.erase(key_of(old_stamp));
  if (content) remember(stamp, *content);
}

void ContentCache::remember(Stamp stamp, const Content& content) {
  if (young_.size() >= kGenerationSize) old_ = std::exchange(young_, {});
  young_.insert_or_assign(key_of(stamp), content);
}

}  // namespace reloader
