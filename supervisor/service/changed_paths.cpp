#include "supervisor/service/changed_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/file_kinds.hpp"

namespace reloader {
namespace {

constexpr std::size_t kMostListed = 100;
constexpr std::size_t kLongestVariable = 100'000;  // execve refuses a string of 128 KiB.

}  // namespace

void ChangedPaths::add(const std::string& path) {
  if (seen_.insert(std::hash<std::string>()(path)).second) paths_.push_back(path);
}

void ChangedPaths::add(const ChangedPaths& more) {
  for (const std::string& path : more.paths_) add(path);
  has_other_cause_ = has_other_cause_ || more.has_other_cause_;
}

std::vector<std::string> ChangedPaths::assets() const {
  return !has_other_cause_ && std::ranges::all_of(paths_, is_swappable) ? paths_ : std::vector<std::string>();
}

std::string ChangedPaths::as_lines(const std::string& folder) const {
  std::string lines;
  for (const std::string& path : paths_) lines.append(printable(shorten(path, folder))) += '\n';
  return lines;
}

std::string ChangedPaths::describe(const std::string& root) const {
  return fmt::format("{} changed{}", shorten(paths_.front(), root),
                     seen_.size() > 1 ? fmt::format(" (+{} more)", seen_.size() - 1) : "");
}

std::vector<std::string> ChangedPaths::shortened(const std::string& folder) const {
  std::vector<std::string> paths;
  for (const std::string& path : std::span(paths_).first(std::min(paths_.size(), kMostListed)))
    paths.emplace_back(shorten(path, folder));
  return paths;
}

std::string ChangedPaths::as_variable(const std::string& folder) const {
  std::string lines;
  for (const std::string& path : shortened(folder)) {
    const std::string line = printable(path);
    if (lines.size() + line.size() < kLongestVariable) lines += (lines.empty() ? "" : "\n") + line;
  }
  return lines;
}

}  // namespace reloader
