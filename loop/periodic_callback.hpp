#pragma once

#include "loop/handles.hpp"

namespace reloader {

/// Calls a function on a fixed grid. Ticks that a slow call has missed are skipped, not made up for, and
/// a call that throws does not end the series.
class PeriodicCallback {
 public:
  /// A `jitter` of 0.1 draws each period from within 5% either side of `period`.
  PeriodicCallback(IOLoop& loop, Callback callback, Duration period, double jitter = 0);

  void start();
  void stop();
  bool is_running() const { return running_; }

 private:
  void run();
  void schedule_next();

  IOLoop& loop_;
  Callback callback_;
  Duration period_;
  double jitter_;
  bool running_ = false;
  TimePoint next_;
  Timer timer_{loop_};
};

}  // namespace reloader
