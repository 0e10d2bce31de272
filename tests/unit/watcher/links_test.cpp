#include <filesystem>

#include "tests/unit/support.hpp"
#include "watcher/autoreload.hpp"
#include "watcher/subscription.hpp"

namespace reloader::testing {
namespace {

namespace fs = std::filesystem;

/// A watched project that holds "a/file", and "link" to `target`.
struct LinkedProject {
  LinkedProject(const std::string& target, bool use_events)
      : watcher(autoreload::start(time.loop, {.use_events = use_events})) {
    scratch.write("a/file", "");
    fs::create_symlink(target, root / "link");
    WatchSpec spec;
    spec.project_root = root;
    spec.watch = {root};
    subscription.watch_trees(spec);
    time.run_for(1s);
  }

  /// Lets the watcher meet what is new in a listing, as the poll scan or "reloader wait" may at any moment.
  void relist() {
    watcher.rescan();
    time.run_for(10ms);
  }

  Scratch scratch;
  fs::path root = scratch.path();
  FakeTime time;
  Watcher& watcher;
  std::vector<std::string> changed;
  Subscription subscription{watcher, [this] {
                              for (const Change& change : subscription.take_changes())
                                changed.push_back(change.path);
                            }};
};

TEST_CASE("the draft that ln -sfn makes of a symlink is no change") {
  for (const bool use_events : {true, false}) {
    for (const std::string target : {"a", "a/file"}) {
      CAPTURE(use_events);
      CAPTURE(target);
      LinkedProject project(target, use_events);
      fs::create_symlink(target, project.root / "draft");
      project.time.run_for(10ms);
      project.relist();
      fs::rename(project.root / "draft", project.root / "link");
      project.time.run_for(2s);
      CHECK(project.changed.empty());
    }
  }
}

TEST_CASE("a new symlink holds back a restart until it is known to stay") {
  for (const bool use_events : {true, false}) {
    CAPTURE(use_events);
    LinkedProject project("a", use_events);
    fs::create_symlink("a/file", project.root / "new");
    project.relist();
    CHECK(project.subscription.is_unsettled([](const OpenQuestion&) { return true; }));
    project.time.run_for(60ms);
    CHECK(project.changed == std::vector<std::string>{project.root / "new"});
  }
}

}  // namespace
}  // namespace reloader::testing
