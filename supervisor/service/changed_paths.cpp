#include "supervisor/service/changed_paths.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/file_kinds.hpp"

namespace reloader {
namespace {

constexpr std::size_t kMostListed = 100;
constexpr std::size_t kLongestVariable = 100'000;  // execve refuses a string of 128 KiB.

}  // namespace

void ChangedPaths::add(const std::string& path) {
  if (!seen_.insert(std::hash<std::string>()(path)).second) return;
  if (first_.size() < kMostListed) first_.push_back(path);
}

std::vector<std::string> ChangedPaths::assets() const {
  const bool are_all =
      !has_other_cause_ && seen_.size() == first_.size() && std::ranges::all_of(first_, is_swappable);
  return are_all ? first_ : std::vector<std::string>();
}

std::string ChangedPaths::describe(const std::string& root) const {
  return fmt::format("{} changed{}", shorten(first_.front(), root),
                     seen_.size() > 1 ? fmt::format(" (+{} more)", seen_.size() - 1) : "");
}

std::vector<std::string> ChangedPaths::shortened(const std::string& folder) const {
  std::vector<std::string> paths;
  paths.reserve(first_.size());
  for (const std::string& path : first_) paths.emplace_back(shorten(path, folder));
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
