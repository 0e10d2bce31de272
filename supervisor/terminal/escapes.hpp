#pragma once

#include <string>
#include <string_view>

namespace reloader {

/// A program's output as a terminal would leave it: without the sequences that set colours, links and titles
/// or move the cursor, and without what a carriage return or a backspace has taken back.
std::string plain_text(std::string_view output);

}  // namespace reloader
