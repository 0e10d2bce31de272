#pragma once

#include <optional>
#include <string>

namespace reloader {

/// How a project is probably run.
struct Guess {
  std::string finding;  ///< What was seen, and what was concluded.
  std::string config;   ///< The keys of reloader.toml that say so.
};

/// Knows Procfile, CMake, Cargo, Go, Django, Node, Make and Python projects, in that order.
std::optional<Guess> guess_project(const std::string& folder);

}  // namespace reloader
