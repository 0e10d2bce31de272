#pragma once

#include <optional>
#include <string>

#include "cli/init/project_folder.hpp"

namespace reloader {

/// Knows Procfile, CMake, Cargo, Go, Django, Node, Make and Python projects, in that order.
std::optional<Guess> guess_project(const std::string& folder);

}  // namespace reloader
