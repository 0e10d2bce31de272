#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reloader {

// Just enough of the shell's syntax to find file names and the last program. Nothing is expanded.

/// The words, unquoted, without those that output is redirected to.
std::vector<std::string> shell_words(std::string_view script);

struct LastProgram {
  std::string name;
  std::size_t offset;
  bool is_alone;  ///< No other command comes before it.
  bool has_exec;
};

/// The program that the script ends by running in the foreground, if that is plain to see.
std::optional<LastProgram> find_last_program(std::string_view script);

}  // namespace reloader
