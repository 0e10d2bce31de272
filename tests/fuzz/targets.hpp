#pragma once

#include <span>
#include <string_view>

namespace reloader::fuzz {

/// Feeds bytes to one of our parsers. It throws if a property does not hold.
struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
};

std::span<const Target> targets();

}  // namespace reloader::fuzz
