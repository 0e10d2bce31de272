#pragma once

#include <string_view>

namespace reloader {

// For commands that print and are done. A running supervisor goes through the Log.

/// Writes to stdout. Throws if that fails.
void print(std::string_view text);

/// Writes a child's output to stderr, as plain text unless that is a terminal.
void show_output(std::string_view output);
/// Writes one line of ours to stderr.
void complain(std::string_view text);

}  // namespace reloader
