#pragma once

#include <list>
#include <vector>

#include "loop/netutil.hpp"

namespace reloader {

/// The sockets of `listen`. They stay open across restarts, so that connections queue instead of failing.
class HeldSockets {
 public:
  /// Holds exactly these, and keeps those that it has. If one cannot be had, it throws and nothing changes.
  void hold(const std::vector<Endpoint>& endpoints);

  /// The descriptors, put back as a new server expects them, whatever the last one did.
  std::vector<int> lend() const;

 private:
  std::list<std::pair<Endpoint, std::vector<Fd>>> held_;
};

}  // namespace reloader
