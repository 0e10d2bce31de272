#include "supervisor/ready/port_choice.hpp"

#include <algorithm>
#include <tuple>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

/// A server need not heed $PORT at all, but what it did last time it will most likely do again.
constexpr Duration kWaitForVariable = 3s;
constexpr Duration kWaitForLast = 10s;

bool is_known_as(std::uint16_t port, std::string_view list) {
  return is_one_of(std::to_string(port), list);
}

}  // namespace

PortChoice choose_port(const std::vector<std::uint16_t>& open, const PortHints& hints, Duration open_for) {
  std::set<std::uint16_t> candidates;
  for (const std::uint16_t port : open) {
    // Node's inspector, and Erlang's port mapper.
    if (port == hints.variable || (!hints.debuggers.contains(port) && !is_known_as(port, "9229 4369")))
      candidates.insert(port);
  }
  if (candidates.empty()) return {};
  const std::uint16_t best = std::ranges::min(candidates, {}, [&](std::uint16_t port) {
    const bool is_usually_auxiliary =
        is_known_as(port, "2112 2345 5005 5678 6060 9090 9091 9100 9464 24678 35729");
    return std::tuple(port != hints.variable, port != hints.last, is_usually_auxiliary, port);
  });
  const bool is_expected = best == hints.variable || best == hints.last;
  const Duration patience = hints.last       ? (candidates.size() < hints.last_count ? kWaitForLast : 0s)
                            : hints.variable ? kWaitForVariable
                                             : 0s;
  return {is_expected || open_for >= patience ? std::optional(best) : std::nullopt, candidates.size()};
}

std::set<std::uint16_t> debugger_ports_in(const std::vector<std::string_view>& words) {
  std::set<std::uint16_t> ports;
  bool is_debugger = false;
  std::string_view previous;
  for (std::string_view word : words) {
    if (contains(word, "_OPTIONS=")) word.remove_prefix(word.find('=') + 1);
    is_debugger = is_debugger || word.ends_with("debugpy") || word.ends_with("dlv") || word.ends_with("rdbg");
    const std::string_view option = word.starts_with('-') ? word.substr(0, word.find('=')) : previous;
    previous = word;
    if (const std::size_t at = word.find("address=");
        at != std::string_view::npos && contains(word, "jdwp")) {
      word = word.substr(at, word.find(',', at) - at);
    } else if (!option.starts_with("--inspect") &&
               !is_one_of(option, "--debug-port --remote-debugging-port") &&
               !(is_debugger && is_one_of(option, "--listen -l --port"))) {
      continue;
    }
    if (const auto port = parse_number<std::uint16_t>(word.substr(word.find_last_of(":=") + 1)))
      ports.insert(*port);
  }
  return ports;
}

bool has_own_protocol(std::string_view program) {
  return is_one_of(program,
                   "redis-server valkey-server keydb-server postgres postmaster mysqld mariadbd mongod "
                   "memcached mosquitto nats-server sshd");
}

}  // namespace reloader
