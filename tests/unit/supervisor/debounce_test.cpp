#include "supervisor/changes/debounce.hpp"

#include "supervisor/changes/restart_backoff.hpp"
#include "tests/unit/support.hpp"

namespace reloader::testing {
namespace {

using Hold = Debounce::Hold;

/// When a restart comes, in ms, if there are saves at these times and a timer does as the debounce says.
std::vector<long> restarts_for(const std::vector<int>& saves, std::optional<Duration> fixed = std::nullopt) {
  FakeTime time;
  const TimePoint start = time.now;
  Debounce debounce(fixed);
  Timer timer(time.loop);
  std::vector<long> restarts;
  const Callback look = [&] {
    const auto [calm, again] = debounce.assess(time.now, Hold::none);
    if (again) return timer.call_at(*again, look);
    restarts.push_back((time.now - start) / 1ms);
    debounce.on_acted();
  };
  for (const int save : saves) {
    time.loop.call_at(start + save * 1ms, [&] {
      debounce.on_change(time.now);
      look();
    });
  }
  time.run_for(1min);
  return restarts;
}

TEST_CASE("the quiet time widens in a burst, narrows after a calm, and never passes two seconds") {
  using Times = std::vector<long>;
  CHECK(restarts_for({0}) == Times{1});
  CHECK(restarts_for({0, 0}) == Times{25});
  CHECK(restarts_for({0, 20, 40, 500}) == Times{1, 120, 501});
  CHECK(restarts_for({0, 100, 200, 400}) == Times{1, 180, 360, 560});
  std::vector<int> endless;
  for (int at = 0; at <= 2500; at += 30) endless.push_back(at);
  CHECK(restarts_for(endless) == Times{1, 2030, 2650});
  CHECK(restarts_for({0, 900, 1800, 2700}, 1s) == Times{3700});
}

TEST_CASE("only a lone save lets the old child be stopped early") {
  const TimePoint now(1h);
  Debounce debounce;
  debounce.on_change(now);
  CHECK(debounce.assess(now, Hold::none).calm == Calm::nearly);
  debounce.on_change(now);
  CHECK(debounce.assess(now, Hold::none).calm == Calm::unsettled);
  debounce.hurry();
  CHECK(debounce.assess(now, Hold::none).calm == Calm::settled);
}

TEST_CASE("unfinished files hold a restart for two seconds, and an installer for as long as it runs") {
  const TimePoint now(1h);
  Debounce debounce;
  debounce.on_change(now);
  CHECK(debounce.assess(now + 1s, Hold::unfinished_files).again == now + 2s);
  CHECK(debounce.assess(now + 2s, Hold::unfinished_files).calm == Calm::settled);
  CHECK(debounce.assess(now + 1min, Hold::outside).calm == Calm::unsettled);
  CHECK(debounce.heeds_git_lock(10s, now + 100ms));
  CHECK_FALSE(debounce.heeds_git_lock(10s, now + 1s));
  CHECK_FALSE(debounce.heeds_git_lock(1h, now));
}

TEST_CASE("saves every half second are never delayed, and changes right after each start ever more") {
  const auto delays = [](Duration after_start) {
    RestartBackoff guard;
    TimePoint now(1h);
    std::vector<long> found;
    for (int count = 0; count < 8; ++count) {
      guard.on_spawn(now);
      found.push_back(guard.on_change("file", now += after_start, true).delay / 1ms);
    }
    return found;
  };
  CHECK(delays(490ms) == std::vector<long>(8, 0));
  CHECK(delays(50ms) == std::vector<long>{0, 0, 0, 0, 500, 1000, 2000, 4000});
}

TEST_CASE("a file that spoils each build cancels two, and is then put off ever longer") {
  RestartBackoff backoff;
  for (const long expected : {0, 0, 1000, 2000, 4000}) {
    backoff.on_build_started();
    CHECK(backoff.on_change_during_build("generated").delay / 1ms == expected);
  }
  backoff.on_change("saved", TimePoint(1h), false);
  CHECK(backoff.on_change_during_build("saved").delay == 0s);
}

}  // namespace

}  // namespace reloader::testing
