#pragma once

#include <stdexcept>
#include <string>

#include "loop/base/fd.hpp"

namespace reloader {

struct AlreadyRunning : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Keeps a service from being supervised twice in one project. One file carries two locks. A record lock,
/// which forks do not inherit, says who supervises. A flock, which keepers do inherit, lasts until the
/// last process of a killed instance is gone.
class ProjectLock {
 public:
  /// Throws AlreadyRunning. Waits for what an earlier instance is still stopping.
  ProjectLock(const std::string& root, const std::string& what);

  int fd() const { return file_.get(); }
  /// From now on a new instance waits for this one to end, instead of failing.
  void give_way() const;

 private:
  Fd file_;
};

}  // namespace reloader
