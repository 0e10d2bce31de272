#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "loop/net/netutil.hpp"

namespace reloader {

/// The first of `listening` that a connection to `endpoint` is meant for. A loopback name or no name means
/// any local address.
std::optional<Address> find_address(const std::vector<Address>& listening, const Endpoint& endpoint);

/// If something listens at `endpoint`, says so, and names the process where that can be known.
std::optional<std::string> describe_taken_port(const Endpoint& endpoint);

/// As bind_sockets, but a taken port's error names its holder.
std::vector<Fd> claim_port(const Endpoint& endpoint);

}  // namespace reloader
