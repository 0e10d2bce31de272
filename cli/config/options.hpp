#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "supervisor/settings.hpp"

namespace reloader {

/// The settings that hold for the whole process, not for one service.
struct ProcessSettings {
  bool poll = false;
  std::optional<Duration> interval;
  bool clear = false;
  bool bell = false;
  bool verbose = false;
  bool quiet = false;
  bool json_log = false;
  std::optional<Backend> backend;
  bool operator==(const ProcessSettings&) const = default;
};

struct SmokeSettings {
  std::vector<std::variant<Command, Url>> checks;  ///< A URL with no port is a path on the child's.
  int reloads = 0;
  Duration timeout = 5min;
  std::optional<std::string> junit;
};

/// Where the options put what they are given.
struct Settings {
  ServiceSettings& service;
  ProcessSettings& process;
  SmokeSettings& smoke;
  std::optional<std::string> cwd = {};
};

/// One value of an option, from the command line or from the file.
struct Value {
  std::vector<std::string> words;  ///< Several only for a command that is an array.
  bool is_array = false;
  bool from_file = false;
  std::string base;    ///< The folder that relative paths start from.
  std::string origin;  ///< "--watch", or "reloader.toml:3:9".

  const std::string& text() const { return words.front(); }
};

/// A row of the one table that defines the flags, the keys of reloader.toml and the completions.
struct Option {
  enum class Shape { flag, single, list, command, commands, variables };
  enum class Place {
    anywhere,
    own_service,  ///< At the top of the file it is no default for services.
    file_only,
    smoke,  ///< A flag of `smoke`, and a key under [smoke].
  };

  std::string_view name;
  char letter;
  Shape shape;
  Place place;
  /// What the value is called; or, in lower case, the words to choose from.
  std::string_view argument;
  std::string_view help;
  void (*apply)(Settings&, const Value&);

  bool repeats() const {
    return shape == Shape::list || shape == Shape::commands || shape == Shape::variables;
  }
  bool has_choices() const { return argument.find(' ') != std::string_view::npos; }
};

std::span<const Option> all_options();
const Option* find_option(std::string_view name);

/// What one source says: the command line, the top of the file, or one table.
struct Layer {
  std::map<const Option*, std::vector<Value>> values;
  std::optional<std::vector<Rule>> rules;

  /// Lets `upper` win, except that `ignore` and `env` add up.
  void overlay(const Layer& upper);
  /// Throws UsageError, with the origin of the value that is wrong.
  void apply_to(Settings settings) const;
  /// As apply_to, for the errors alone.
  void check() const;
};

/// The command that a value spells. One from the file runs in `cwd` if there is one.
Command to_command(const Value& value, const std::optional<std::string>& cwd);

}  // namespace reloader
