#pragma once

#include <string>

#include "watcher/watcher.hpp"

/// Tornado's autoreload: one PeriodicCallback on a loop that checks the modification times of what is
/// watched.
namespace reloader::autoreload {

struct Options {
  Duration check_time = 500ms;
  /// Lets inotify bring the check forward. Without it the periodic check does the whole job.
  bool use_events = true;
  ProblemHandler on_problem = [](const WatchProblem&) {};
};

/// Starts watching on `loop`, and returns the watcher, which lives as long as the loop does. A second start
/// on the same loop does nothing more. A start on a second live loop works, and warns.
Watcher& start(IOLoop& loop = IOLoop::current(), const Options& options = {});

/// Changes the period and the use of events on a loop that has started.
void retune(IOLoop& loop, Duration check_time, bool use_events);

/// Adds a file of the program's own, such as its configuration, to a loop that has started.
void watch(IOLoop& loop, const std::string& path);

/// Calls `hook` from the loop whenever one of the program's own files has changed.
void add_reload_hook(IOLoop& loop, Callback hook);

/// Checks every module now, ahead of the period.
void check_modules(Watcher& watcher);

/// Calls `done` from the loop once every watched file has been looked at again, and any hooks that this has
/// called for have run.
void check_all(IOLoop& loop, Callback done);

}  // namespace reloader::autoreload
