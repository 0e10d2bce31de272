#include "supervisor/ready/sock_diag.hpp"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>

#include <array>
#include <cstring>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

template <typename Struct>
Struct read_struct(std::string_view bytes) {
  Struct value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

bool is_ipv6_only(std::string_view attributes) {
  while (attributes.size() > sizeof(rtattr)) {
    const auto attribute = read_struct<rtattr>(attributes);
    if (attribute.rta_type == INET_DIAG_SKV6ONLY) return attributes[sizeof attribute] != 0;
    attributes.remove_prefix(std::min<std::size_t>(RTA_ALIGN(attribute.rta_len), attributes.size()));
  }
  return false;
}

std::string ip_text(int family, const void* address, bool only_ipv6) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const std::string ip = ::inet_ntop(family, address, text.data(), text.size());
  if (ip == "::" && !only_ipv6) return "0.0.0.0";
  return ip.substr(ip.starts_with("::ffff:") ? std::strlen("::ffff:") : 0);
}

Listener to_listener(std::string_view payload) {
  const auto socket = read_struct<inet_diag_msg>(payload);
  const std::string ip =
      ip_text(socket.idiag_family, socket.id.idiag_src, is_ipv6_only(payload.substr(sizeof socket)));
  return {{ip, ntohs(socket.id.idiag_sport)}, socket.idiag_inode, socket.idiag_uid};
}

/// The same from /proc, whose addresses are 32-bit words in hex, as they lie in memory.
void read_table(int family, const char* path, std::vector<Listener>& listeners) {
  const std::string table = read_file(path, std::size_t{64} << 20).value_or("");
  const auto hex = [](std::string_view digits) {
    return static_cast<std::uint32_t>(std::stoul(std::string(digits), nullptr, 16));
  };
  for (const std::string_view line : lines_of(table)) {
    const auto fields = split(line, " :");
    if (fields.size() < 14 || fields[5] != "0A") continue;
    std::array<std::uint32_t, 4> address{};
    for (std::size_t at = 0; at < fields[1].size() / 8; ++at)
      address.at(at) = hex(fields[1].substr(8 * at, 8));
    listeners.push_back({{ip_text(family, address.data(), false), static_cast<std::uint16_t>(hex(fields[2]))},
                         parse_number<std::uint64_t>(fields[13]).value_or(0),
                         parse_number<uid_t>(fields[11]).value_or(0)});
  }
}

void dump(const Fd& netlink, std::uint8_t family, std::vector<Listener>& listeners) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
            {family, IPPROTO_TCP, 0, 0, 1U << TCP_LISTEN, {}}};
  if (::send(netlink.get(), &request, sizeof request, 0) < 0) return;
  std::array<char, 32768> block;
  for (ssize_t size = 0; (size = ::recv(netlink.get(), block.data(), block.size(), 0)) > 0;) {
    for (std::string_view rest(block.data(), static_cast<std::size_t>(size)); !rest.empty();) {
      const auto header = read_struct<nlmsghdr>(rest);
      if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return;
      listeners.push_back(to_listener(rest.substr(sizeof header, header.nlmsg_len - sizeof header)));
      rest.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(header.nlmsg_len), rest.size()));
    }
  }
}

}  // namespace

std::vector<Listener> all_listeners() {
  const Fd netlink(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  std::vector<Listener> listeners;
  if (!netlink) {
    read_table(AF_INET, "/proc/net/tcp", listeners);
    read_table(AF_INET6, "/proc/net/tcp6", listeners);
    return listeners;
  }
  dump(netlink, AF_INET, listeners);
  dump(netlink, AF_INET6, listeners);
  return listeners;
}

std::uint32_t accept_queue_length(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_unacked;  // What that field means for a listener.
}

}  // namespace reloader
