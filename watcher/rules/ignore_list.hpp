#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "watcher/rules/glob_index.hpp"

namespace reloader {

/// A name in a folder, as rules see it.
struct Candidate {
  std::string_view folder;
  std::string_view name;
  bool is_folder = false;
};

/// Patterns in gitignore syntax, of which the last that matches decides.
class IgnoreList {
 public:
  struct Rule {
    std::string text;
    std::string origin;  ///< Where it was written, such as "/project/.gitignore:3".
    std::string base;    ///< The folder that a pattern with a slash is relative to.
    Glob glob;
    bool negated;
    bool folders_only;
    bool anchored;
  };

  /// Adds one line. Blank lines and comments add nothing.
  void add(std::string_view line, std::string base, std::string origin);
  void add_file(std::string_view text, const std::string& base, const std::string& path);

  /// The rule that decides, if any.
  const Rule* match(const Candidate& candidate) const;
  /// Whether a rule matches the file at `path` or a folder between it and `top`.
  bool covers(std::string_view path, std::string_view top) const;
  /// Whether a rule spells out this very path, with no wildcard.
  bool names(std::string_view path) const;

 private:
  std::vector<Rule> rules_;
  GlobIndex index_;
};

}  // namespace reloader
