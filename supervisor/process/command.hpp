#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/process/environment.hpp"

namespace reloader {

/// Something to run, and where.
struct Command {
  /// The program and its arguments; or one line for /bin/sh.
  std::vector<std::string> words;
  bool is_shell_text = false;
  std::string folder;
  bool operator==(const Command&) const = default;

  /// As a person would type it.
  std::string text() const;

  /// The program that it amounts to: the first word, unless the shell has more to do than start it.
  std::optional<std::string> program() const;
  /// Every word that may name a file, those inside shell text too.
  std::vector<std::string> arguments() const;

  /// What to execute. Debian's sh forks even for its last command, which gives the program another pid
  /// than ours; so it is told to exec a lone command, and with `exec_last` the last of a list.
  std::vector<std::string> argv(bool exec_last) const;
};

/// Where `program` is, through PATH unless it has a slash. A path is given back even if nothing is there.
std::optional<std::string> find_program(const std::string& program, const std::string& folder,
                                        const Environment& environment);

/// Why `program` cannot be run, for an errno from execve.
std::string explain_exec_error(const std::string& program, const std::string& path, int error);

std::string shell_quote(const std::string& word);

}  // namespace reloader
