#include "supervisor/changes/restart_backoff.hpp"

#include <algorithm>
#include <utility>

namespace reloader {
namespace {

constexpr Duration kSoon = 15s;
/// Sooner than a person who saves every half second.
constexpr Duration kAtOnce = 350ms;
constexpr int kBlindStreak = 5;
/// Where the shim has cleared the child, only a writer outside its sight is left to suspect.
constexpr int kSightedStreak = 20;
constexpr int kBuildsToCancel = 2;
constexpr std::size_t kMostRemembered = 4096;

Duration backoff(int step, Duration first, Duration longest) {
  return std::min(first * (1 << std::min(step, 10)), longest);
}

}  // namespace

void RestartBackoff::on_spawn(TimePoint now) {
  if (!std::exchange(counted_this_start_, false)) streak_ = quick_streak_ = 0;
  spawned_ = now;
  delayed_.clear();
}

RestartBackoff::Advice RestartBackoff::on_change(const std::string& path, TimePoint now, bool blind) {
  if (changed_between_builds_.size() >= kMostRemembered) changed_between_builds_.clear();
  changed_between_builds_.insert(path);
  spoiled_builds_ = 0;

  const bool is_first = !std::exchange(counted_this_start_, true);
  if (is_first) {
    streak_ = now - spawned_ < kSoon ? streak_ + 1 : 0;
    quick_streak_ = now - spawned_ < kAtOnce ? quick_streak_ + 1 : 0;
  } else if (delayed_.contains(path) && now - spawned_ >= kAtOnce) {
    quick_streak_ = 0;  // It has changed again with no new start, so starts are not the cause.
  }
  const int limit = blind ? kBlindStreak : kSightedStreak;
  Advice advice{.show_hint = is_first && (blind ? streak_ : quick_streak_) == limit};
  if (quick_streak_ >= limit && (is_first || now - spawned_ < kAtOnce)) {
    advice.delay = backoff(quick_streak_ - limit, 500ms, blind ? 30s : 1s);
    delayed_.insert(path);
  }
  return advice;
}

RestartBackoff::Advice RestartBackoff::on_change_during_build(const std::string& path) {
  if (changed_between_builds_.contains(path)) return {};
  const bool is_first = !std::exchange(counted_this_build_, true);
  if (is_first) ++spoiled_builds_;
  if (spoiled_builds_ <= kBuildsToCancel) return {};
  const int step = spoiled_builds_ - kBuildsToCancel - 1;
  return {backoff(step, 1s, 60s), is_first && step == 0};
}

}  // namespace reloader
