#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/config/arguments.hpp"

namespace reloader {

/// The command line and the file, put together.
struct Project {
  std::string root;
  std::string config_file;  ///< Where it is, or would be.
  bool has_config_file = false;
  ProcessSettings process;
  SmokeSettings smoke;
  /// The chosen services and those that they come after, each behind those that it needs.
  std::vector<ServiceSettings> services;
};

/// With no `names`, every service is chosen. Throws UsageError.
Project load_project(const Invocation& invocation, const std::vector<std::string>& names);

/// Reads the same file again. Throws UsageError.
Project reload_project(const Invocation& invocation, const Project& old);

/// Throws UsageError for a watched path that cannot be read. Returns warnings for those that do not exist.
std::vector<std::string> check_watched_paths(const Project& project);

/// Throws UsageError for what would keep a service from running. Returns warnings.
std::vector<std::string> check_runnable(const Project& project);

}  // namespace reloader
