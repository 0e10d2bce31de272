#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reloader {

/// A pattern for relative paths as in gitignore(5): `*`, `?` and `[…]` within a name, `**` across names.
class Glob {
 public:
  explicit Glob(std::string_view pattern);

  static bool has_wildcards(std::string_view text);

  /// Plain text that every path that matches has.
  struct Clue {
    enum class Place { any_name, start_of_last, end_of_last };
    Place place;
    std::string text;
  };
  std::vector<Clue> clues() const;

  bool matches(std::string_view path) const;
  /// Whether a path that ends in `name` could match. Much cheaper than matches().
  bool matches_name(std::string_view name) const { return !parts_.empty() && parts_.back().matches(name); }
  /// Whether `path`, or a folder above it, matches.
  bool covers(std::string_view path) const;
  /// Whether anything below `folder` could match.
  bool reaches_into(std::string_view folder) const;

 private:
  struct Part {
    enum class Kind { literal, wild, any_depth, malformed };
    explicit Part(std::string_view pattern);
    bool matches(std::string_view name) const;

    Kind kind = Kind::literal;
    std::string text;
    /// The plain text around the wildcards, which turns most names away without fnmatch.
    std::string head;
    std::string tail;
  };

  std::vector<Part> parts_;
};

}  // namespace reloader
