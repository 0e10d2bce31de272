#include "supervisor/changes/debounce.hpp"

#include <algorithm>

namespace reloader {
namespace {

constexpr Duration kLoneSave = 1ms;
constexpr Duration kSeveralFiles = 25ms;
constexpr Duration kActedTooSoon = 80ms;
constexpr Duration kWidest = 160ms;
constexpr Duration kCalm = 300ms;

}  // namespace

void Debounce::on_change(TimePoint now, bool more_will_follow) {
  if (fixed_quiet_) {
    quiet_ = *fixed_quiet_;
  } else if (more_will_follow) {
    quiet_ = kCalm;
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

Debounce::Assessment Debounce::assess(TimePoint now, Hold hold) const {
  if (hold == Hold::outside) {
    const Duration held_for = now - std::max(last_change_, patient_since_);
    return {Calm::unsettled, now + std::clamp<Duration>(held_for / 10, 1ms, 100ms)};
  }
  const TimePoint patient_until = std::max(overdue_at(), patient_since_ + kLongestWait);
  if (hold == Hold::unfinished_files && now < patient_until) return {Calm::unsettled, patient_until};
  const TimePoint quiet_at =
      fixed_quiet_ ? last_change_ + quiet_ : std::min(last_change_ + quiet_, overdue_at());
  if (now >= quiet_at) return {Calm::settled, std::nullopt};
  // After what looks like a single save, stopping the old child early is unlikely to be wasted.
  return {!fixed_quiet_ && quiet_ <= kLoneSave ? Calm::nearly : Calm::unsettled, quiet_at};
}

bool Debounce::heeds_git_lock(Duration lock_age, TimePoint now) const {
  return lock_age < 1s || (lock_age < 60s && now - last_change_ < 250ms);
}

}  // namespace reloader
