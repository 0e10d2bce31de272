#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "loop/base/time.hpp"

namespace reloader {

/// Gets the stop signal to each of a keeper's descendants once, and to none whose parent may have other
/// plans.
///
/// The command's group gets it at once, but for a launcher such as npm, which would pass on a second copy. A
/// process that has made a group of its own, as a worker does for its job, is left to its parent until it is
/// orphaned or time is nearly up.
class GracefulStop {
 public:
  /// `is_exempt` is for processes that are to be left alone, with all below them.
  GracefulStop(int signal, Duration patience, std::function<bool(pid_t)> is_exempt);

  /// Signals those whose turn has come. `children` are the keeper's own.
  void go_on(const std::vector<pid_t>& children);

 private:
  void collect(pid_t pid, pid_t group, std::vector<pid_t>& members);
  void send(pid_t pid);

  int signal_;
  TimePoint last_call_;
  std::function<bool(pid_t)> is_exempt_;
  std::set<pid_t> signalled_;
  std::map<pid_t, std::vector<pid_t>> launchers_;  ///< Passed over, each until these children are gone.
};

}  // namespace reloader
