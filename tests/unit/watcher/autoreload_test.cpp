#include "watcher/autoreload.hpp"

#include "loop/base/path.hpp"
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

}  // namespace
}  // namespace reloader::testing
