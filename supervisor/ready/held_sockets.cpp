#include "supervisor/ready/held_sockets.hpp"

#include <sys/socket.h>

#include "supervisor/ready/ports.hpp"

namespace reloader {

HeldPort HeldSockets::hold(const Endpoint& endpoint) {
  held_.remove_if([](const auto& item) { return item.second.expired(); });
  for (const auto& [known, port] : held_) {
    if (known == endpoint) return port.lock();
  }
  HeldPort port = std::make_shared<const std::vector<Fd>>(claim_port(endpoint));
  held_.emplace_back(endpoint, port);
  return port;
}

std::vector<HeldPort> HeldSockets::hold(const std::vector<Endpoint>& endpoints) {
  std::vector<HeldPort> ports;
  ports.reserve(endpoints.size());
  for (const Endpoint& endpoint : endpoints) ports.push_back(hold(endpoint));
  return ports;
}

std::vector<int> descriptors_of(const std::vector<HeldPort>& ports) {
  std::vector<int> descriptors;
  for (const HeldPort& port : ports) {
    for (const Fd& socket : *port) descriptors.push_back(socket.get());
  }
  return descriptors;
}

std::vector<int> lend(const std::vector<HeldPort>& ports) {
  std::vector<int> descriptors = descriptors_of(ports);
  for (const int socket : descriptors) {
    ::listen(socket, SOMAXCONN);
    set_nonblocking(socket, false);
  }
  return descriptors;
}

}  // namespace reloader
