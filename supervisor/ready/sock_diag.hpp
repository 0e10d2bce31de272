#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "loop/net/netutil.hpp"

namespace reloader {

struct Listener {
  Address address;  ///< 0.0.0.0 also stands for an IPv6 wildcard that takes IPv4.
  std::uint64_t inode;
  uid_t owner;
};

/// Every listening TCP socket of this network namespace. It takes microseconds, where /proc/net/tcp
/// takes milliseconds.
std::vector<Listener> all_listeners();

/// How many connections wait for accept() on a listening socket.
std::uint32_t accept_queue_length(int socket);

}  // namespace reloader
