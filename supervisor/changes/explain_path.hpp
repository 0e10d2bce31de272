#pragma once

#include <optional>
#include <string>

#include "supervisor/settings.hpp"
#include "watcher/rules/explain.hpp"

namespace reloader {

/// Whether a service watches a path, and why: "is watched: an argument names it". What a running service has
/// `observed` goes before what the settings alone tell.
std::string describe_path(const ServiceSettings& service, const std::string& path,
                          const std::optional<Explanation>& observed);

}  // namespace reloader
