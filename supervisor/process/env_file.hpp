#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "supervisor/process/environment.hpp"

namespace reloader {

/// Adds the assignments in the text of an env file, and returns warnings, which show no value. `${NAME}` is
/// looked up in `overrides` first. Throws UsageError, naming `path` and the line.
std::vector<std::string> parse_env_file(std::string_view text, const std::string& path,
                                        Environment& environment, const Environment& overrides = {});

}  // namespace reloader
