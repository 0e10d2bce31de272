#include "supervisor/held_sockets.hpp"

#include <algorithm>

#include "supervisor/ready/ports.hpp"

namespace reloader {

void HeldSockets::hold(const std::vector<Endpoint>& endpoints) {
  const auto find = [](auto& list, const Endpoint& endpoint) {
    return std::ranges::find_if(list, [&](const auto& item) { return item.first == endpoint; });
  };
  decltype(held_) pool;
  for (const Endpoint& endpoint : endpoints) {
    if (find(held_, endpoint) == held_.end()) pool.emplace_back(endpoint, claim_port(endpoint));
  }
  pool.splice(pool.end(), held_);
  for (const Endpoint& endpoint : endpoints) {
    if (const auto found = find(pool, endpoint); found != pool.end()) held_.splice(held_.end(), pool, found);
  }
}

std::vector<int> HeldSockets::lend() const {
  std::vector<int> descriptors;
  for (const auto& [endpoint, sockets] : held_) {
    for (const Fd& socket : sockets) {
      ::listen(socket.get(), SOMAXCONN);
      set_nonblocking(socket.get(), false);
      descriptors.push_back(socket.get());
    }
  }
  return descriptors;
}

}  // namespace reloader
