#include "watcher/autoreload.hpp"

#include <map>
#include <mutex>

#include "loop/periodic_callback.hpp"

namespace reloader::autoreload {
namespace {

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
    check.emplace(
        loop, [this, check_time] { watcher.reload_on_update(check_time); }, check_time);
    check->start();
  }

  void run_hooks_soon() {
    hook_timer.call_later(0s, [this] {
      for (const Callback& hook : hooks) hook();
    });
  }

  IOLoop& loop;
  std::shared_ptr<Registry> known = registry();
  Watcher watcher;
  Subscription own_files{watcher, [this](const std::vector<Change>&) { run_hooks_soon(); }};
  std::vector<Callback> hooks;
  Timer hook_timer{loop};
  std::optional<PeriodicCallback> check;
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

bool is_reload_pending(IOLoop& loop) {
  const Started& started = started_on(loop);
  return started.hook_timer.is_pending() ||
         started.own_files.is_unsettled([](const OpenQuestion& question) { return question.age < 3s; });
}

}  // namespace reloader::autoreload
