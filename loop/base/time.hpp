#pragma once

#include <chrono>
#include <ctime>

namespace reloader {

using namespace std::chrono_literals;

/// All scheduling is monotonic. The wall clock only ever meets file timestamps.
using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using Duration = Clock::duration;
using WallClock = std::chrono::system_clock;
using WallTime = WallClock::time_point;

inline timespec to_timespec(Duration duration) {
  return {.tv_sec = duration / 1s, .tv_nsec = (duration % 1s).count()};
}

inline WallTime to_wall_time(const timespec& time) {
  return WallTime(std::chrono::duration_cast<WallClock::duration>(std::chrono::seconds(time.tv_sec) +
                                                                  std::chrono::nanoseconds(time.tv_nsec)));
}

inline double to_milliseconds(Duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

}  // namespace reloader
