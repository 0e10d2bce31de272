#pragma once

#include <string>
#include <string_view>

namespace reloader {

/// `text` without the sequences that set colours and move the cursor.
std::string without_colour(std::string_view text);

}  // namespace reloader
