#include "loop/net/netutil.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

AddressList look_up(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* list = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &list);
      error != 0) {
    throw std::runtime_error("cannot resolve \"" + host + "\": " + ::gai_strerror(error));
  }
  return {list, ::freeaddrinfo};
}

Address to_address(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), parse_number<std::uint16_t>(port.data()).value_or(0)};
}

Address ask_address(int socket, decltype(&::getsockname) ask) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  ask(socket, address, &size);
  return to_address(address, size);
}

void enable(const Fd& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.get(), level, option, &on, sizeof on);
}

/// Empty, with errno set, on failure.
Fd open_socket(int family) {
  Fd socket = close_on_exec(::socket(family, SOCK_STREAM, 0));
  if (!socket) return socket;
  set_nonblocking(socket.get());
  enable(socket, IPPROTO_TCP, TCP_NODELAY);  // Accepted sockets inherit it.
  return socket;
}

}  // namespace

bool Address::is_loopback() const {
  return ip.starts_with("127.") || ip == "::1" || ip.starts_with("::ffff:127.");
}

Address Address::reachable() const {
  if (!is_wildcard()) return *this;
  return {ip == "::" ? "::1" : "127.0.0.1", port};
}

std::string Address::text() const {
  return (contains(ip, ":") ? '[' + ip + ']' : ip) + ':' + std::to_string(port);
}

bool is_ip_address(const std::string& host) {
  in6_addr parsed{};
  return ::inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
         ::inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

std::vector<Address> resolve(const Endpoint& endpoint) {
  const AddressList list = look_up(endpoint.host.empty() ? "127.0.0.1" : endpoint.host, endpoint.port);
  std::vector<Address> addresses;
  for (const addrinfo* entry = list.get(); entry != nullptr; entry = entry->ai_next) {
    Address address = to_address(entry->ai_addr, entry->ai_addrlen);
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(std::move(address));
  }
  return addresses;
}

Address local_address(int socket) {
  return ask_address(socket, ::getsockname);
}

Address peer_address(int socket) {
  return ask_address(socket, ::getpeername);
}

std::vector<Fd> bind_sockets(const Endpoint& endpoint) {
  std::vector<Fd> sockets;
  const std::vector<Address> addresses = resolve(endpoint);
  for (const Address& address : addresses) {
    const AddressList where = look_up(address.ip, address.port);
    Fd socket = open_socket(where->ai_family);
    if (socket) enable(socket, SOL_SOCKET, SO_REUSEADDR);
    if (socket && ::bind(socket.get(), where->ai_addr, where->ai_addrlen) == 0 &&
        ::listen(socket.get(), SOMAXCONN) == 0) {
      sockets.push_back(std::move(socket));
      continue;
    }
    // "localhost" names ::1 even where IPv6 is switched off, or not in the kernel at all.
    const bool others_may_do = !sockets.empty() || &address != &addresses.back();
    const bool is_absent = errno == EADDRNOTAVAIL || errno == EAFNOSUPPORT;
    if (!is_absent || !others_may_do) throw_errno("cannot listen on " + address.text());
  }
  return sockets;
}

Fd begin_connect(const Address& address) {
  const AddressList where = look_up(address.ip, address.port);
  Fd socket = open_socket(where->ai_family);
  if (!socket) throw_errno("cannot open a socket");
  static_cast<void>(::connect(socket.get(), where->ai_addr, where->ai_addrlen));
  return socket;
}

AcceptHandler::AcceptHandler(IOLoop& loop, Fd listener, std::function<void(Fd)> on_connection)
    : on_connection_(std::move(on_connection)),
      listener_(loop, std::move(listener), kRead, [this](Interest) { accept(); }),
      pause_(loop) {}

void AcceptHandler::accept() {
  if (!may_accept()) return pause();
  Fd connection = close_on_exec(::accept(listener_.get(), nullptr, nullptr));
  if (connection) {
    set_nonblocking(connection.get());
    on_connection_(std::move(connection));
  } else if (errno == EINVAL) {
    ::listen(listener_.get(), SOMAXCONN);  // A process that shares the socket has shut it down.
  } else if (errno == EMFILE || errno == ENFILE) {
    pause();
  }
}

/// A connection that stays queued would wake the loop without end.
void AcceptHandler::pause() {
  listener_.wait_for({});
  pause_.call_later(50ms, [this] { listener_.wait_for(kRead); });
}

std::unique_ptr<AcceptHandler> add_accept_handler(IOLoop& loop, Fd listener,
                                                  std::function<void(Fd)> on_connection) {
  return std::make_unique<AcceptHandler>(loop, std::move(listener), std::move(on_connection));
}

}  // namespace reloader
