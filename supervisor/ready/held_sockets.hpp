#pragma once

#include <list>
#include <memory>
#include <vector>

#include "loop/net/netutil.hpp"

namespace reloader {

/// The listening sockets of one endpoint. They stay open for as long as anyone holds them.
using HeldPort = std::shared_ptr<const std::vector<Fd>>;

/// The ports of `listen` and `proxy`. A port that passes to another holder never closes in between, so
/// connections queue instead of failing.
class HeldSockets {
 public:
  /// Opens the port unless someone holds it already. Throws if it cannot be had.
  HeldPort hold(const Endpoint& endpoint);
  std::vector<HeldPort> hold(const std::vector<Endpoint>& endpoints);

 private:
  std::list<std::pair<Endpoint, HeldPort::weak_type>> held_;
};

/// The descriptors, put back as a new server expects them, whatever the last one did.
std::vector<int> lend(const std::vector<HeldPort>& ports);

/// The same, left as they are.
std::vector<int> descriptors_of(const std::vector<HeldPort>& ports);

}  // namespace reloader
