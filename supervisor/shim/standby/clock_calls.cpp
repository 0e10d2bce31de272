// The calls of libc that read the monotonic clocks or wait by them. For a standby no time passes while it is
// parked.

#include "supervisor/shim/standby/parking.hpp"
#include "supervisor/shim/wrap.hpp"

namespace reloader::shim {
namespace {

/// Calls `wait` with the clocks' lag, and again if it has only expired because of a park.
template <typename Wait, typename Test>
auto wait_out(Wait wait, Test has_expired) {
  while (true) {
    const std::int64_t lag = await_turn();
    const auto result = wait(lag);
    if (await_turn() == lag || !has_expired(result)) return result;
  }
}

template <typename Call, typename Test>
int wait_until(bool monotonic, const timespec* deadline, Call call, Test has_expired) {
  if (!monotonic || deadline == nullptr) return call(deadline);
  const auto wait = [&](std::int64_t lag) {
    const timespec true_deadline = shifted(*deadline, lag);
    return call(&true_deadline);
  };
  return wait_out(wait, has_expired);
}

bool has_slept(long result) {
  return result == 0;
}
bool has_timed_out(int result) {
  return result == ETIMEDOUT || (result == -1 && errno == ETIMEDOUT);
}

template <typename Call>
int read_clock(clockid_t clock, timespec* time, Call call) {
  if (!is_monotonic(clock)) return call();
  const auto read = [&](std::int64_t lag) {
    const int result = call();
    if (result == 0) *time = shifted(*time, -lag);
    return result;
  };
  return wait_out(read, [](int) { return true; });
}

/// A condition variable does not tell its clock. But only the wall clock is past its first ten years.
bool seems_monotonic(const timespec* deadline) {
  return deadline != nullptr && deadline->tv_sec < 315'360'000;
}

template <typename Call>
int set_timer(int flags, const itimerspec* setting, Call call) {
  before_effect("a timer");
  if ((flags & TIMER_ABSTIME) == 0 || setting == nullptr || !seems_monotonic(&setting->it_value) ||
      (setting->it_value.tv_sec == 0 && setting->it_value.tv_nsec == 0))
    return call(setting);
  const itimerspec true_setting{setting->it_interval, shifted(setting->it_value, await_turn())};
  return call(&true_setting);
}

}  // namespace

// clang-format off
#define WITH_TIME(...) [&](const auto* time) { return real(__VA_ARGS__); }
#define SLEEP(...) wait_out([&](std::int64_t) { return real(__VA_ARGS__); }, has_slept)
#define WRAP_CLOCKED(name) \
  WRAP(int, name, (void* object, clockid_t clock, const timespec* deadline), \
       return wait_until(is_monotonic(clock), deadline, WITH_TIME(object, clock, time), has_timed_out))

WRAP(int, clock_gettime, (clockid_t clock, timespec* time), return read_clock(clock, time, [&] { return real(clock, time); }))
WRAP(int, clock_nanosleep, (clockid_t clock, int flags, const timespec* until, timespec* rest),
     if ((flags & TIMER_ABSTIME) == 0) return SLEEP(clock, flags, until, rest);
     return wait_until(is_monotonic(clock), until, WITH_TIME(clock, flags, time, rest), has_slept))
WRAP(int, nanosleep, (const timespec* time, timespec* rest), return SLEEP(time, rest))
WRAP(int, usleep, (unsigned time), return SLEEP(time))
WRAP(unsigned, sleep, (unsigned time), return SLEEP(time))
WRAP(int, pthread_cond_timedwait, (void* condition, void* mutex, const timespec* deadline),
     return wait_until(seems_monotonic(deadline), deadline, WITH_TIME(condition, mutex, time), has_timed_out))
WRAP(int, pthread_cond_clockwait, (void* condition, void* mutex, clockid_t clock, const timespec* deadline),
     return wait_until(is_monotonic(clock), deadline, WITH_TIME(condition, mutex, clock, time), has_timed_out))
WRAP_CLOCKED(sem_clockwait)
WRAP_CLOCKED(pthread_mutex_clocklock)
WRAP_CLOCKED(pthread_rwlock_clockrdlock)
WRAP_CLOCKED(pthread_rwlock_clockwrlock)
WRAP(int, timerfd_settime, (int fd, int flags, const itimerspec* setting, void* old),
     return set_timer(flags, setting, WITH_TIME(fd, flags, time, old)))
WRAP(int, timer_settime, (void* timer, int flags, const itimerspec* setting, void* old),
     return set_timer(flags, setting, WITH_TIME(timer, flags, time, old)))
// clang-format on

}  // namespace reloader::shim
