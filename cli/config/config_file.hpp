#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/config/options.hpp"

namespace reloader {

inline constexpr std::string_view kConfigName = "reloader.toml";

/// What a reloader.toml says.
struct ConfigFile {
  Layer top;                                            ///< With the keys of [smoke].
  std::vector<std::pair<std::string, Layer>> services;  ///< In the order written.
};

/// Looks in `folder` and, inside a git work tree, upward to its top. Throws UsageError for a file found
/// upward that belongs to neither the user nor root.
std::optional<std::string> find_config_file(const std::string& folder);

/// `shown` names the file in messages, and `root` is where its paths start. Throws UsageError.
ConfigFile parse_config_file(std::string_view text, const std::string& shown, const std::string& root);

bool is_service_name(std::string_view name);

}  // namespace reloader
