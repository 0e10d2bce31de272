#pragma once

#include <optional>
#include <string>

#include "loop/base/time.hpp"

namespace reloader {

/// Decides when a run of changes is over. A lone save waits next to nothing; the quiet time widens while
/// changes keep coming, and narrows again after a calm.
class Settle {
 public:
  /// However busy the files are, a change waits no longer than this.
  static constexpr Duration kLongestWait = 2s;

  explicit Settle(std::optional<Duration> fixed_quiet = std::nullopt) : fixed_quiet_(fixed_quiet) {}

  void on_change(TimePoint now);
  /// The changes so far have been acted on.
  void on_acted() { waiting_since_.reset(); }
  /// Someone has said that the changes are complete.
  void hurry() { quiet_ = 0s; }

  TimePoint quiet_at() const;
  /// When to stop waiting for files that are still being written.
  TimePoint overdue_at() const;
  /// Whether this looks like a single save, so that acting early is unlikely to be wasted.
  bool is_lone_save() const;
  TimePoint last_change() const { return last_change_; }

 private:
  std::optional<Duration> fixed_quiet_;
  Duration quiet_ = 0s;
  TimePoint last_change_;
  std::optional<TimePoint> waiting_since_;
};

/// Whether git seems to be in the middle of rewriting the work tree. A lock left by a crash, or held by a
/// commit that waits for its message, stops counting soon.
bool git_is_busy(const std::string& index_lock, Duration since_last_change);

}  // namespace reloader
