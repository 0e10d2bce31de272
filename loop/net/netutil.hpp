#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <vector>

#include "loop/handles.hpp"

namespace reloader {

/// A host and port as a user wrote them. An empty host means loopback.
struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
  bool operator==(const Endpoint&) const = default;
};

/// A numeric IP address and port.
struct Address {
  std::string ip;
  std::uint16_t port = 0;
  bool operator==(const Address&) const = default;

  bool is_loopback() const;
  bool is_wildcard() const { return ip == "0.0.0.0" || ip == "::"; }
  /// Where to connect to reach a socket bound here: loopback for a wildcard.
  Address reachable() const;
  /// "127.0.0.1:80" or "[::1]:80".
  std::string text() const;
  std::string url() const { return "http://" + reachable().text(); }
};

bool is_ip_address(const std::string& host);

/// Throws if the host has no address.
std::vector<Address> resolve(const Endpoint& endpoint);

Address local_address(int socket);
Address peer_address(int socket);

/// A listening, non-blocking socket for each address of `endpoint`. Throws std::system_error.
std::vector<Fd> bind_sockets(const Endpoint& endpoint);

/// Begins a non-blocking connection. A refusal shows at the first read or write.
Fd begin_connect(const Address& address);

/// Hands each connection to a listening socket, non-blocking, to a callback.
class AcceptHandler {
 public:
  AcceptHandler(IOLoop& loop, Fd listener, std::function<void(Fd)> on_connection);

  /// While it says no, connections stay in the kernel's queue.
  std::function<bool()> may_accept = [] { return true; };

 private:
  void accept();
  void pause();

  std::function<void(Fd)> on_connection_;
  WatchedFd listener_;
  Timer pause_;
};

std::unique_ptr<AcceptHandler> add_accept_handler(IOLoop& loop, Fd listener,
                                                  std::function<void(Fd)> on_connection);

}  // namespace reloader
