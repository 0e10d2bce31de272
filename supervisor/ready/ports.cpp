#include "supervisor/ready/ports.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "supervisor/process/procfs.hpp"
#include "supervisor/ready/sock_diag.hpp"

namespace reloader {
namespace {

bool answers_for(const Address& listening, const Endpoint& endpoint) {
  if (listening.port != endpoint.port) return false;
  const Address wanted{endpoint.host, endpoint.port};
  const bool any_will_do = !is_ip_address(endpoint.host) || wanted.is_wildcard();
  return any_will_do || listening.is_wildcard() || listening == wanted;
}

}  // namespace

std::optional<Address> find_address(const std::vector<Address>& listening, const Endpoint& endpoint) {
  const auto found =
      std::ranges::find_if(listening, [&](const Address& address) { return answers_for(address, endpoint); });
  return found == listening.end() ? std::nullopt : std::optional(found->reachable());
}

std::optional<std::string> describe_taken_port(const Endpoint& endpoint) {
  for (const Listener& listener : all_listeners()) {
    if (!answers_for(listener.address, endpoint)) continue;
    const auto holder = procfs::holder_of_socket(listener.inode);
    return fmt::format("port {} is taken by {}; stop that, or choose another port", endpoint.port,
                       holder ? fmt::format("{} (pid {})", procfs::name_of(*holder), *holder)
                              : fmt::format("a process of user {}", listener.owner));
  }
  return std::nullopt;
}

std::vector<Fd> claim_port(const Endpoint& endpoint) {
  try {
    return bind_sockets(endpoint);
  } catch (const std::system_error& error) {
    const auto taken = error.code().value() == EADDRINUSE ? describe_taken_port(endpoint) : std::nullopt;
    throw std::runtime_error(taken.value_or(error.what()));
  }
}

}  // namespace reloader
