#pragma once

#include <optional>

#include "loop/base/time.hpp"
#include "supervisor/changes/demand.hpp"

namespace reloader {

/// Decides when a run of changes is over. A lone save waits next to nothing; the quiet time widens while
/// changes keep coming, and narrows again after a calm.
class Debounce {
 public:
  /// However busy the files are, a change waits no longer than this.
  static constexpr Duration kLongestWait = 2s;

  struct Assessment {
    Calm calm;
    std::optional<TimePoint> again;  ///< When the answer may be better, even if there is no news.
  };
  /// What else may hold a restart back.
  enum class Hold {
    none,
    unfinished_files,  ///< For a while. The watcher will tell when they are done.
    outside,  ///< For as long as it lasts. Nobody will tell: git, an installer, a missing executable.
  };

  explicit Debounce(std::optional<Duration> fixed_quiet = std::nullopt) : fixed_quiet_(fixed_quiet) {}

  /// `more_will_follow` is for a change that hardly ever comes alone, such as one of a dependency.
  void on_change(TimePoint now, bool more_will_follow = false);
  /// The changes so far have been acted on.
  void on_acted() { waiting_since_.reset(); }
  /// Someone has said that the changes are complete.
  void hurry() { quiet_ = 0s; }
  /// Something other than the files has been the hold-up until now.
  void renew_patience(TimePoint now) { patient_since_ = now; }

  Assessment assess(TimePoint now, Hold hold) const;
  /// Whether git seems to be in the middle of rewriting the work tree. A lock left by a crash, or held by a
  /// commit that waits for its message, stops counting soon.
  bool heeds_git_lock(Duration lock_age, TimePoint now) const;

 private:
  TimePoint overdue_at() const { return waiting_since_.value_or(last_change_) + kLongestWait; }

  std::optional<Duration> fixed_quiet_;
  Duration quiet_ = 0s;
  TimePoint last_change_;
  std::optional<TimePoint> waiting_since_;
  TimePoint patient_since_;
};

}  // namespace reloader
