#include "watcher/autoreload.hpp"

#include "loop/base/path.hpp"
#include "supervisor/changes/debounce.hpp"
#include "tests/unit/support.hpp"

namespace reloader::testing {
namespace {

TEST_CASE("a second start on a loop does nothing, and polling alone does the job every 500 ms") {
  const Scratch scratch;
  FakeTime time(each_backend());
  const Watcher* watcher = &autoreload::start(time.loop, {.use_events = false});
  CHECK(&autoreload::start(time.loop, {.check_time = 1ms}) == watcher);

  int reloads = 0;
  autoreload::watch(time.loop, scratch.write("module", "one"));
  autoreload::add_reload_hook(time.loop, [&] { ++reloads; });
  time.run_for(1100ms);
  CHECK(reloads == 0);
  scratch.write("module", "two");
  time.run_for(390ms);
  CHECK(reloads == 0);
  time.run_for(20ms);
  CHECK(reloads == 1);
  time.run_for(10s);
  CHECK(reloads == 1);
}

TEST_CASE("events bring the check forward") {
  const Scratch scratch;
  FakeTime time(each_backend());
  autoreload::start(time.loop);
  int reloads = 0;
  autoreload::watch(time.loop, scratch.write("module", "one"));
  autoreload::add_reload_hook(time.loop, [&] { ++reloads; });
  time.run_for(1ms);
  scratch.write("module", "two");
  time.run_for(1ms);
  CHECK(reloads == 1);
}

TEST_CASE("a start on a second live loop warns, and a destroyed loop is forgotten") {
  int warnings = 0;
  const autoreload::Options options{.on_problem = [&](const WatchProblem&) { ++warnings; }};
  {
    IOLoop first;
    IOLoop second;
    const Watcher& watcher = autoreload::start(first, options);
    CHECK(warnings == 0);
    CHECK(&autoreload::start(second, options) != &watcher);
    CHECK(warnings == 1);
  }
  IOLoop third;
  autoreload::start(third, options);
  CHECK(warnings == 1);
}

TEST_CASE("the quiet time widens in a burst, narrows after a calm, and never passes two seconds") {
  Settle settle;
  TimePoint now(1h);
  const auto quiet_after = [&](Duration gap) {
    settle.on_change(now += gap);
    return settle.quiet_at() - now;
  };
  const Duration lone = quiet_after(0s);
  CHECK((lone <= 3ms && settle.is_lone_save()));
  settle.on_acted();
  CHECK(quiet_after(20ms) > 40ms);
  CHECK_FALSE(settle.is_lone_save());
  for (int count = 0; count < 99; ++count) CHECK(quiet_after(20ms) > 0s);
  CHECK(quiet_after(20ms) == 0s);
  settle.on_acted();
  CHECK(quiet_after(400ms) == lone);
}

}  // namespace
}  // namespace reloader::testing
