#include "watcher/fs/link_resolution.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
std::optional<std::string> read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = ::readlink(path.c_str(), target.data(), target.size());
  if (length <= 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(length));
}

WallTime last_change_at(const std::string& path) {
  return exists(path) ? inspect_target(path).changed : last_change_at(std::string(parent_of(path)));
}

Resolution resolve_path(const std::string& path) {
  Resolution result{.real = "/", .kind = FileKind::folder, .hops = {}};
  std::vector<std::string> ahead;
  const auto push = [&](std::string_view more) {
    const auto parts = split(more, "/");
    ahead.insert(ahead.end(), parts.rbegin(), parts.rend());
  };
  for (push(path); !ahead.empty();) {
    const std::string part = std::move(ahead.back());
    ahead.pop_back();
    if (part == ".") continue;
    const std::string folder = result.real;
    result.real = part == ".." ? std::string(parent_of(folder)) : join_path(folder, part);
    if (result.kind == FileKind::missing) continue;

    result.kind = inspect(result.real).kind;
    if (result.kind == FileKind::folder || (ahead.empty() && result.kind != FileKind::link)) continue;
    result.hops.push_back(result.real);
    const auto target = std::ssize(result.hops) <= kMostLinks ? read_link(result.real) : std::nullopt;
    result.kind = target ? FileKind::folder : FileKind::missing;
    if (target) {
      result.real = target->starts_with('/') ? "/" : folder;
      push(*target);
    }
  }
  return result;
}

}  // namespace reloader
