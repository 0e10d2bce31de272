#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "watcher/rules/ignore_list.hpp"
#include "watcher/rules/work_tree.hpp"

namespace reloader {

/// Hears of each file that rules may come from, before it is read.
using SourceHandler = std::function<void(const std::string&)>;

/// Git's ignore rules for one folder: a chain of files, nearest first. Cheap to copy.
class GitRules {
 public:
  /// The rules that `folder` inherits from its parents, its repository and the user. Outside a work tree,
  /// parents count up to `project_root`.
  static GitRules above(const std::string& folder, const std::string& project_root,
                        const SourceHandler& on_source);

  /// The rules inside `folder`, by its .gitignore. Like git, it passes over one that is a symlink.
  GitRules with_gitignore(const std::string& folder) const;
  /// The rules inside `folder`, which has a .git: those of an outer repository end there.
  GitRules with_repository(const std::string& folder) const;

  /// The rules inside `folder`, which lies in the folder that these are for.
  GitRules entering(const std::string& folder) const;

  /// The rule that decides, if any. None ignores a file that git tracks, or a folder with such a file.
  const IgnoreList::Rule* match(const Candidate& candidate) const;

  bool operator==(const GitRules& other) const { return fingerprint() == other.fingerprint(); }

 private:
  struct File;

  GitRules with_file(const std::string& path, const std::string& base, bool is_global = false) const;
  const IgnoreList::Rule* match_pattern(const Candidate& candidate) const;
  std::uint64_t fingerprint() const;

  std::shared_ptr<const File> nearest_;
  std::shared_ptr<const TrackedFiles> tracked_;
  /// The rule that ignores this folder, if it has been entered for the sake of tracked files.
  const IgnoreList::Rule* ignored_by_ = nullptr;
};

}  // namespace reloader
