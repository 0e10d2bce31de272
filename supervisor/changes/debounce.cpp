#include "supervisor/changes/debounce.hpp"

#include <algorithm>

#include "watcher/fs/stamp.hpp"

namespace reloader {
namespace {

constexpr Duration kLoneSave = 1ms;
constexpr Duration kSeveralFiles = 25ms;
constexpr Duration kActedTooSoon = 80ms;
constexpr Duration kWidest = 160ms;
constexpr Duration kCalm = 300ms;

}  // namespace

void Settle::on_change(TimePoint now) {
  if (fixed_quiet_) {
    quiet_ = *fixed_quiet_;
  } else if (now - last_change_ >= kCalm) {
    quiet_ = kLoneSave;
  } else if (waiting_since_) {
    quiet_ = std::max(quiet_, kSeveralFiles);
  } else {
    quiet_ = std::clamp(2 * quiet_, kActedTooSoon, kWidest);
  }
  last_change_ = now;
  if (!waiting_since_) waiting_since_ = now;
}

TimePoint Settle::quiet_at() const {
  return fixed_quiet_ ? last_change_ + quiet_ : std::min(last_change_ + quiet_, overdue_at());
}

TimePoint Settle::overdue_at() const {
  return waiting_since_.value_or(last_change_) + kLongestWait;
}

bool Settle::is_lone_save() const {
  return !fixed_quiet_ && quiet_ <= kLoneSave;
}

bool git_is_busy(const std::string& index_lock, Duration since_last_change) {
  const FileInfo lock = inspect(index_lock);
  if (lock.kind != FileKind::file) return false;
  const auto age = std::chrono::abs(WallClock::now() - lock.modified);
  return age < 1s || (age < 60s && since_last_change < 250ms);
}

}  // namespace reloader
