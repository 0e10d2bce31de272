#pragma once

#include <string>
#include <string_view>

namespace reloader {

/// A program's output as the content of an XML or HTML element or attribute: no markup, no terminal
/// escapes, and valid UTF-8 whatever the bytes were.
std::string escape_markup(std::string_view bytes);

}  // namespace reloader
