#pragma once

#include "supervisor/process/job.hpp"

namespace reloader {

/// A command that is over when it exits: a build, a hook or a check.
class OneShot {
 public:
  /// What becomes of the processes that the command leaves running.
  enum class Leftovers { let_go, kill };

  struct Result {
    ExitStatus status;
    std::string output;
    bool cancelled;
  };

  /// `on_done` is called from the loop, and may destroy this.
  OneShot(Host& host, const JobSpec& spec, Leftovers leftovers, std::function<void(const Result&)> on_done);

  /// Ends the command with all that it has started. SIGINT comes first, so that a build deletes its
  /// half-made targets.
  void cancel();
  void kill();

 private:
  bool cancelled_ = false;
  Job job_;
};

}  // namespace reloader
