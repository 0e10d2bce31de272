#include <rapidcheck.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "loop/base/path.hpp"
#include "tests/unit/support.hpp"
#include "watcher/autoreload.hpp"
#include "watcher/subscription.hpp"

namespace reloader::testing {
namespace {

namespace fs = std::filesystem;

/// What each watched file really is, and holds. The name by which a linked folder is reached may differ.
using Snapshot = std::map<std::string, std::string>;

Snapshot snapshot_of(const Subscription& subscription) {
  Snapshot snapshot;
  for (const std::string& path : subscription.files()) {
    snapshot[real_path(path).value_or("gone: " + path)] = read_file(path, 100).value_or("");
  }
  return snapshot;
}

Snapshot fresh_scan(const WatchSpec& spec) {
  IOLoop loop;
  Watcher watcher(loop, [](const WatchProblem&) {});
  Subscription subscription(watcher, [] {});
  subscription.watch_trees(spec);
  watcher.finish_listing();
  return snapshot_of(subscription);
}

/// Few names, so that operations keep meeting each other's files. A quarter lie outside the project.
fs::path any_path(const std::string& top) {
  fs::path path = fs::path(top) / *rc::gen::element("project", "project", "project", "outside");
  for (int depth = *rc::gen::element(1, 1, 2, 2, 3); depth > 0; --depth)
    path /= *rc::gen::element("a", "b", "c");
  return path;
}

void operate(const std::string& top, int serial) {
  const fs::path path = any_path(top);
  std::error_code ignored;  // Many of them make no sense, and fail.
  const int kind = *rc::gen::element(0, 0, 0, 1, 2, 2, 3, 4, 5, 6);
  if (kind != 1 && kind != 2) fs::create_directories(path.parent_path(), ignored);
  if (kind == 0) std::ofstream(path) << serial;
  if (kind == 1) fs::remove_all(path, ignored);
  if (kind == 2) fs::rename(path, any_path(top), ignored);
  if (kind == 3) fs::create_symlink(any_path(top), path, ignored);
  if (kind == 4) fs::create_directory(path, ignored);
  if (kind == 5)
    std::ofstream(path.parent_path() / ".gitignore") << *rc::gen::element("", "a", "b/", "/c", "!a");
  if (kind == 6) std::ofstream(path.parent_path() / "pyvenv.cfg") << serial;
}

void check_view(bool use_events) {
  const Scratch scratch;
  const std::string root(parent_of(scratch.write("project/start", "")));
  WatchSpec spec;
  spec.project_root = root;
  spec.watch = {root};
  FakeTime time;
  int reports = 0;
  Subscription subscription(autoreload::start(time.loop, {.use_events = use_events}),
                            [&] { reports += subscription.take_changes().empty() ? 0 : 1; });
  subscription.watch_trees(spec);
  time.run_for(1ms);

  int serial = 0;
  for (int round = 0; round < 6; ++round) {
    const Snapshot before = snapshot_of(subscription);
    reports = 0;
    for (int count = *rc::gen::element(1, 2, 4, 12); count > 0; --count) {
      operate(scratch.path(), ++serial);
      if (*rc::gen::arbitrary<bool>()) time.run_for(*rc::gen::element<Duration>(0ms, 1ms, 60ms));
    }
    time.run_for(1600ms);
    const Snapshot after = fresh_scan(spec);
    RC_ASSERT(snapshot_of(subscription) == after);
    // A file that is still watched and holds something else must have been reported.
    for (const auto& [real, content] : before) {
      if (after.contains(real) && after.at(real) != content) RC_ASSERT(reports > 0);
    }
  }
}

TEST_CASE("after any file operations the watcher's view equals a fresh scan") {
  ::setenv("RC_PARAMS", "seed=20270102 max_success=300", 0);
  CHECK(rc::check("with events", [] { check_view(true); }));
  CHECK(rc::check("by polling", [] { check_view(false); }));
}

}  // namespace
}  // namespace reloader::testing
