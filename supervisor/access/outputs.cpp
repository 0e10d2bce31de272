#include "supervisor/access/outputs.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "watcher/fs/open_writers.hpp"

namespace reloader {
namespace {

/// A writer that is killed in mid-call never says that it has finished.
constexpr Duration kLongestCall = 1s;
constexpr std::size_t kMostClaims = 100'000;

}  // namespace

void OwnWrites::begin(const std::string& real) {
  claims_[real] = {.left = inspect(real), .time = WallClock::now(), .begun = loop_.time()};
}

void OwnWrites::claim(const std::string& real) {
  if (claims_.size() >= kMostClaims) {  // Temporary files, mostly.
    const WallTime recent = WallClock::now() - 10s;
    std::erase_if(claims_,
                  [&](const auto& item) { return item.second.time < recent && !open_.contains(item.first); });
  }
  claims_[real] = {.left = inspect(real), .time = WallClock::now(), .begun = std::nullopt};
  open_.insert(real);
  close_if_done(real);
  if (!open_.contains(real)) return;
  retry_after_ = 2ms;
  retry_.call_later(retry_after_, [this] { retry_open_claims(); });
}

bool OwnWrites::explains(const std::string& real) {
  if (claims_.empty()) return false;
  close_if_done(real);
  if (open_.contains(real)) return true;
  const FileInfo info = inspect(real);
  if (const auto found = claims_.find(real); found != claims_.end()) {
    const Claim& claim = found->second;
    if (claim.begun && loop_.time() - *claim.begun < kLongestCall) return true;
    if (info.kind == claim.left.kind && info.stamp == claim.left.stamp) return true;
    claims_.erase(found);
  }
  return moved_with_its_folder(real, info);
}

std::vector<std::string> OwnWrites::written_since(WallTime time) {
  std::vector<std::string> paths;
  for (const auto& [real, claim] : claims_) {
    if (claim.time >= time && claim.left.kind == FileKind::file) paths.push_back(real);
  }
  std::erase_if(paths, [this](const std::string& real) { return !explains(real); });
  return paths;
}

void OwnWrites::close_if_done(const std::string& real) {
  if (!open_.contains(real)) return;
  Claim& claim = claims_[real];
  const bool is_open = claim.left.kind == FileKind::file && find_writers(real) == Writers::some;
  const FileInfo info = inspect(real);
  const bool same_file = info.inode == claim.left.inode;
  if (is_open && same_file) return;
  if (same_file) claim.left = info;
  open_.erase(real);
}

void OwnWrites::retry_open_claims() {
  for (const std::string& real : std::vector(open_.begin(), open_.end())) close_if_done(real);
  retry_after_ = std::min<Duration>(2 * retry_after_, 100ms);
  if (!open_.empty()) retry_.call_later(retry_after_, [this] { retry_open_claims(); });
}

bool OwnWrites::moved_with_its_folder(const std::string& real, const FileInfo& info) const {
  for (std::string_view folder = parent_of(real); folder != "/"; folder = parent_of(folder)) {
    const auto found = claims_.find(folder);
    if (found == claims_.end()) continue;
    const Claim& claim = found->second;
    const bool is_recent = WallClock::now() - claim.time < kLongestCall;
    const bool came_with_it = claim.left.kind == FileKind::folder && info.changed <= claim.left.changed;
    if (info.kind == FileKind::missing ? is_recent : came_with_it || (claim.begun && is_recent)) return true;
  }
  return false;
}

}  // namespace reloader
