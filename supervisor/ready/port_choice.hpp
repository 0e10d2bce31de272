#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "loop/base/time.hpp"

namespace reloader {

/// What speaks for one of a child's ports being the one that it serves on.
struct PortHints {
  std::optional<std::uint16_t> variable = {};  ///< $PORT.
  std::optional<std::uint16_t> last = {};      ///< The choice for the last generation.
  std::size_t last_count = 0;                  ///< How many it had to choose from.
  std::set<std::uint16_t> debuggers = {};
  bool may_be_hidden = true;  ///< Its sockets may not show in /proc.
};

struct PortChoice {
  std::optional<std::uint16_t> port;
  std::size_t count = 0;  ///< Of the candidates.
};

/// `open_for` is how long the first port that is no debugger's has been open: a better one is waited for a
/// while.
PortChoice choose_port(const std::vector<std::uint16_t>& open, const PortHints& hints, Duration open_for);

/// The ports that a command line, or NODE_OPTIONS and the like, gives to a debugger.
std::set<std::uint16_t> debugger_ports_in(const std::vector<std::string_view>& words);

/// A database, a broker or the like, whose port speaks no HTTP.
bool has_own_protocol(std::string_view program);

}  // namespace reloader
