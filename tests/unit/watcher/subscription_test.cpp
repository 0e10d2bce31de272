#include "watcher/subscription.hpp"

#include <filesystem>

#include "tests/unit/support.hpp"
#include "watcher/autoreload.hpp"

namespace reloader::testing {
namespace {

struct Subscriber {
  explicit Subscriber(bool use_events)
      : subscription(autoreload::start(time.loop, {.use_events = use_events}), [] {}) {}

  std::vector<std::string> changed() {
    time.run_for(2s);
    std::vector<std::string> names;
    for (const Change& change : subscription.take_changes())
      names.push_back(change.path.substr(scratch.path().size() + 1));
    return names;
  }

  Scratch scratch;
  FakeTime time;
  Subscription subscription;
};

using Changed = std::vector<std::string>;

TEST_CASE("a single file is watched through its folder's going and coming, and its neighbours are not") {
  for (const bool use_events : {true, false}) {
    CAPTURE(use_events);
    Subscriber one(use_events);
    const std::string path = one.scratch.write("a/b/file", "1");
    CHECK(one.subscription.watch_file(path, inspect(path).stamp, true));
    one.scratch.write("a/b/other", "1");
    CHECK(one.changed().empty());
    one.scratch.write("a/b/file", "22");
    CHECK(one.changed() == Changed{"a/b/file"});
    std::filesystem::rename(one.scratch.path() + "/a", one.scratch.path() + "/away");
    CHECK(one.changed() == Changed{"a/b/file"});
    one.scratch.write("a/b/file", "333");
    CHECK(one.changed() == Changed{"a/b/file"});
    CHECK_FALSE(one.subscription.watch_file(one.scratch.write("late", "1"), {}, true));
  }
}

TEST_CASE("a missing path and a listed folder report a new name once") {
  for (const bool use_events : {true, false}) {
    CAPTURE(use_events);
    Subscriber one(use_events);
    const std::string& top = one.scratch.path();
    one.scratch.write("listed/old.py", "");
    CHECK(one.subscription.watch_for(top + "/modules/lib/index.js"));
    one.subscription.watch_for_new_names(top + "/listed", inspect(top + "/listed").changed, {},
                                         [](std::string_view name) { return name.ends_with(".py"); });
    one.scratch.write("listed/new.txt", "");
    one.scratch.write("listed/old.py", "edited");
    CHECK(one.changed().empty());
    one.scratch.write("modules/lib/index.js", "");
    CHECK(one.changed() == Changed{"modules"});
    one.scratch.write("listed/new.py", "1");
    CHECK(one.changed() == Changed{"listed/new.py"});
    one.scratch.write("listed/new.py", "22");
    CHECK(one.changed().empty());
  }
}

}  // namespace

}  // namespace reloader::testing
