#include "watcher/autoreload.hpp"

#include <deque>
#include <map>
#include <mutex>

#include "loop/periodic_callback.hpp"
#include "watcher/subscription.hpp"

namespace reloader::autoreload {
namespace {

/// Compares one file's modification time, and the rest of its stamp, with what was last seen.
void check_file(Watcher& watcher, const std::string& real) {
  const FileInfo now = watcher.inspect_now(real);
  if (now.stamp != watcher.last_stamp(real)) {
    watcher.look_closer(real);
  } else if (now.size <= kLargestHashedModule) {
    watcher.remember_content(real, now);
  }
}

/// The periodic callback. Modules are few, and all are checked each time; the trees get a slice.
void reload_on_update(Watcher& watcher, Duration check_time) {
  check_modules(watcher);
  watcher.scan_on(check_time);
}

struct Started;

/// The guard: the loops that have started and are still alive.
struct Registry {
  std::mutex mutex;
  std::map<const IOLoop*, Started*> loops;
};

/// Shared, because the process-wide loop may be destroyed after this function's static is.
std::shared_ptr<Registry> registry() {
  static const auto instance = std::make_shared<Registry>();
  return instance;
}

/// What autoreload keeps on one loop.
struct Started : Immovable {
  Started(IOLoop& owner, const ProblemHandler& on_problem) : loop(owner), watcher(owner, on_problem) {}
  ~Started() {
    const std::scoped_lock lock(known->mutex);
    known->loops.erase(&loop);
  }

  void tune(Duration check_time, bool use_events) {
    watcher.use_events(use_events);
    scheduler.emplace(
        loop, [this, check_time] { reload_on_update(watcher, check_time); }, check_time);
    scheduler->start();
  }

  void reload() {
    if (!own_files.take_changes().empty()) {
      for (const Callback& hook : hooks) hook();
    }
    const auto may_yet_change = [](const OpenQuestion& question) { return question.age < 3s; };
    while (!checks.empty() && own_files.has_rescanned(checks.front().first) &&
           !own_files.is_unsettled(may_yet_change)) {
      const Callback done = std::move(checks.front().second);
      checks.pop_front();
      done();
    }
  }

  IOLoop& loop;
  std::shared_ptr<Registry> known = registry();
  Watcher watcher;
  Subscription own_files{watcher, [this] { reload(); }};
  std::vector<Callback> hooks;
  std::deque<std::pair<std::uint64_t, Callback>> checks;  ///< Of check_all(), each with its rescan.
  std::optional<PeriodicCallback> scheduler;
};

Started& started_on(const IOLoop& loop) {
  const std::scoped_lock lock(registry()->mutex);
  return *registry()->loops.at(&loop);
}

}  // namespace

Watcher& start(IOLoop& loop, const Options& options) {
  const auto known = registry();
  std::unique_lock lock(known->mutex);
  if (const auto found = known->loops.find(&loop); found != known->loops.end()) return found->second->watcher;
  const auto started = std::make_shared<Started>(loop, options.on_problem);
  known->loops.emplace(&loop, started.get());
  const bool is_another = known->loops.size() > 1;
  lock.unlock();

  loop.attach(started);
  if (is_another) options.on_problem({"autoreload was started on more than one loop in this process"});
  started->tune(options.check_time, options.use_events);
  return started->watcher;
}

void retune(IOLoop& loop, Duration check_time, bool use_events) {
  started_on(loop).tune(check_time, use_events);
}

void watch(IOLoop& loop, const std::string& path) {
  started_on(loop).own_files.watch(path);
}

void add_reload_hook(IOLoop& loop, Callback hook) {
  started_on(loop).hooks.push_back(std::move(hook));
}

void check_modules(Watcher& watcher) {
  for (const std::string& real : watcher.modules()) check_file(watcher, real);
}

void check_all(IOLoop& loop, Callback done) {
  Started& started = started_on(loop);
  started.own_files.has_rescanned(
      started.checks.emplace_back(started.watcher.rescan(), std::move(done)).first);
}

}  // namespace reloader::autoreload
