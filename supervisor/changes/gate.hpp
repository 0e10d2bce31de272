#pragma once

#include <optional>
#include <string>

#include "supervisor/changes/authorship.hpp"
#include "supervisor/changes/debounce.hpp"
#include "supervisor/service/lifecycle.hpp"

namespace reloader {

/// Says whether the files are fit to be acted on: quiet, none half-written, git done, the executable there.
class Gate {
 public:
  Gate(IOLoop& loop, const ServiceSettings& settings, const Subscription& subscription,
       Authorship& authorship, std::function<std::vector<pid_t>()> processes);

  void reconfigure() { settle_ = Settle(settings_.debounce); }
  Settle& settle() { return settle_; }
  /// Something other than the files has been the hold-up until now.
  void renew_patience() { patient_since_ = loop_.time(); }

  /// `to_start` is whether the next step is to start the child, not to build it.
  lifecycle::Calm assess(bool to_start);
  /// When the answer may be better.
  TimePoint next_assessment() const;

  /// Whether a watched file is still being written or looked at.
  bool has_open_questions();
  /// What has kept the child from starting for more than a moment.
  std::optional<std::string> obstacle() const;

  /// What would keep it from starting now.
  std::optional<std::string> find_obstacle() const;

 private:
  IOLoop& loop_;
  const ServiceSettings& settings_;
  const Subscription& subscription_;
  Authorship& authorship_;
  std::function<std::vector<pid_t>()> processes_;
  Settle settle_;
  std::optional<std::string> index_lock_;
  TimePoint patient_since_;
  TimePoint looked_at_writers_;
  std::optional<std::string> obstacle_;
  TimePoint obstructed_since_;
};

}  // namespace reloader
