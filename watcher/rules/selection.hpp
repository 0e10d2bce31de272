#pragma once

#include <optional>
#include <string>
#include <vector>

#include "watcher/fs/listing.hpp"
#include "watcher/rules/git_rules.hpp"

namespace reloader {

/// A pattern in gitignore syntax from the user's options.
struct UserPattern {
  std::string text;
  std::string base;
  std::string origin;
  /// Where it was written makes no difference to what it does.
  bool operator==(const UserPattern& other) const { return text == other.text && base == other.base; }
};

/// Also understands what people type though git does not: "./x", "../x" and a full path.
IgnoreList compile_patterns(const std::vector<UserPattern>& patterns);

/// The trees that someone wants watched.
struct WatchSpec {
  std::string project_root;
  std::vector<std::string> watch;  ///< Absolute paths and globs.
  std::vector<std::string> extensions;
  std::vector<UserPattern> ignore;
  bool use_gitignore = true;
  std::string config_file;  ///< Has a watch of its own, so it is part of no tree.
  bool operator==(const WatchSpec&) const = default;
};

/// Whether a name is watched, and why.
struct Verdict {
  bool watched;
  std::string_view reason;
  const IgnoreList::Rule* rule = nullptr;  ///< Stands in for the reason where a pattern decides.
};

/// Applies a WatchSpec to one name at a time. Whether a file of a tree is watched is decided here alone.
class Selection {
 public:
  explicit Selection(WatchSpec spec);

  const WatchSpec& spec() const { return spec_; }
  /// Where walks begin: each plain path, and the fixed start of each glob.
  const std::vector<std::string>& roots() const { return roots_; }

  Verdict judge(const Candidate& candidate, const GitRules& git) const;

  /// The marker that keeps the walk out of a folder, if any. Roots and folders taken back have none.
  std::string_view marker_of(const std::string& folder, const Listing& listing) const;

  /// The rules that a root inherits.
  GitRules rules_above(const std::string& root, const SourceHandler& on_source) const;
  GitRules rules_inside(const std::string& folder, const Listing& listing, GitRules inherited) const;

 private:
  struct WatchGlob {
    std::string base;
    Glob glob;
    bool names_files;  ///< Its last part is more than stars.
  };
  enum class Reach { outside, inside, named };

  Reach reach(const Candidate& candidate) const;
  bool has_wanted_extension(std::string_view name) const;

  WatchSpec spec_;
  IgnoreList ignore_;
  std::vector<std::string> roots_;
  std::vector<std::string> plain_roots_;
  std::vector<WatchGlob> globs_;
};

/// The folder or file at which a watched path or glob begins.
std::string fixed_part_of(const std::string& watched);

}  // namespace reloader
