#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/settings.hpp"
#include "watcher/tree/watched_path.hpp"

namespace reloader {

/// A file that the child is made of, as the settings alone tell.
struct Module {
  std::string path;
  WatchedPath::Role role;
  std::string_view reason;
};

/// The executable, file arguments and env files.
std::vector<Module> declared_modules(const ServiceSettings& settings);

/// The paths that the arguments could be meant as, but for those that look like output.
std::vector<std::string> argument_paths(const Command& command);

/// Where the command's program is, or is expected.
std::optional<std::string> executable_of(const ChildSettings& child);

/// Whether the command is a native executable inside the project, which a change of its sources cannot reach.
bool runs_prebuilt_executable(const ServiceSettings& settings);

/// What would keep the child from starting now: a broken env file, or an executable that cannot be run.
std::optional<std::string> find_obstacle(const ChildSettings& child);

}  // namespace reloader
