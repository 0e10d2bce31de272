#pragma once

#include <optional>
#include <string>
#include <vector>

namespace reloader {

using Words = std::vector<std::string>;

/// The folder in which `init` looks around.
class ProjectFolder {
 public:
  explicit ProjectFolder(std::string path) : path_(std::move(path)) {}

  bool has(const std::string& name) const;
  /// Empty if there is no such file.
  std::string read(const std::string& name) const;
  std::optional<std::string> first_of(const Words& names) const;
  /// The folders that a name stands for, which may end in "/*".
  Words expand(const std::string& pattern) const;

 private:
  std::string path_;
};

/// How a project is probably run.
struct Guess {
  std::string finding;  ///< What was seen, and what was concluded.
  std::string config;   ///< The keys of reloader.toml that say so.
};

/// How the one program of a project is built and run.
struct Program {
  std::string kind;  ///< Of project, for people.
  Words command;
  std::string build = {};
  std::string folder = {};  ///< Where both run, unless at the top.
};

}  // namespace reloader
