#pragma once

#include <map>
#include <string>
#include <string_view>

#include "loop/base/errors.hpp"

namespace reloader {

using Environment = std::map<std::string, std::string>;

/// A configuration or env file. Throws UsageError if it is unreadable, is not UTF-8 text or is over 1 MiB.
std::string read_settings_file(const std::string& path);

/// This process's environment, less what another supervisor meant for this process alone.
Environment inherited_environment();

}  // namespace reloader
