#pragma once

#include <toml++/toml.h>

#include <sstream>
#include <string>

namespace reloader {

/// `text` as a TOML string.
inline std::string toml_string(std::string_view text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

}  // namespace reloader
