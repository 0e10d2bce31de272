#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/config/options.hpp"

namespace reloader {

struct Invocation;

/// A row of the table of commands.
struct Subcommand {
  enum class Takes { nothing, run_options, smoke_options };
  /// A flag of one command alone, which is no key of the file.
  struct Switch {
    std::string_view name;
    char letter = 0;
    std::string_view help = {};
  };

  std::string_view name;
  Takes takes;
  std::string_view operand;  ///< Empty if it has none.
  std::string_view help;
  std::string_view examples;
  int (*run)(const Invocation&);
  Switch own_switch = {};

  bool is_configured() const { return takes == Takes::run_options || takes == Takes::smoke_options; }
  /// The rows of the option table that are flags of this command.
  std::vector<const Option*> flags() const;
};

/// A parsed command line.
struct Invocation {
  const Subcommand* subcommand = nullptr;
  std::string folder;
  Layer options;  ///< With what follows "--" as the command.
  std::optional<std::string> config;
  std::vector<std::string> operands;
  bool has_switch = false;  ///< The command's own.
  /// The line with "--" before its first operand, for someone who has forgotten it.
  std::string with_dashes;

  /// Whether it asks about settings of its own, and not about those of a running instance.
  bool has_settings() const { return !options.values.empty() || config; }
};

/// Nothing if help or the version was asked for and has been printed. Throws UsageError.
std::optional<Invocation> parse_arguments(std::span<const Subcommand> subcommands,
                                          std::vector<std::string> arguments);

}  // namespace reloader
