#pragma once

#include <optional>
#include <vector>

#include "supervisor/access/tracer.hpp"
#include "supervisor/process/environment.hpp"
#include "watcher/watcher.hpp"

namespace reloader {

class Authorship;

/// What all services of one supervisor share for watching.
struct Watching {
  Watching(Watcher& shared, IOLoop& loop) : watcher(shared), logs(loop) {}

  Watcher& watcher;
  OwnWrites logs;  ///< Shared, so that one service's log never restarts another.
  std::vector<Authorship*> authors;
};

/// Knows, by proof alone, which changes a service has made itself. The shim proves any write that it sees.
/// /proc proves only files that are held open: it misses nearly all short writes.
class Authorship : Immovable {
 public:
  enum class Author { child, build, another_build, other };

  Authorship(IOLoop& loop, Watching& watching) : loop_(loop), watching_(watching) {
    watching.authors.push_back(this);
  }
  ~Authorship() { std::erase(watching_.authors, this); }

  /// Puts the next child under the shim.
  void trace_child(Environment& environment, Tracer::ReadHandler on_read);
  void stop_tracing_child() { child_tracer_.reset(); }
  void trace_build(Environment& environment);

  /// Takes in the shim's reports.
  void catch_up();
  /// Claims the watched files that the child's processes have open for writing.
  void claim_open_files(const std::vector<pid_t>& processes, bool stopping);
  /// Claims the files that our output is piped into.
  void claim_piped_output();

  Author author_of(const std::string& real);
  bool child_has_written(const std::string& real) const { return child_.has_written(real); }

  /// Makes what the build wrote since `start` older than `time`.
  void backdate_build_products(WallTime start, WallTime time);

 private:
  IOLoop& loop_;
  Watching& watching_;
  OwnWrites child_{loop_};
  OwnWrites build_{loop_};
  std::optional<Tracer> child_tracer_;
  std::optional<Tracer> build_tracer_;  ///< Outlives each build, as a build daemon does.
  std::optional<std::vector<pid_t>> output_readers_;
};

}  // namespace reloader
