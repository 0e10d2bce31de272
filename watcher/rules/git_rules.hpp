#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "watcher/rules/ignore_list.hpp"

namespace reloader {

struct WorkTree {
  std::string top;
  std::string git_folder;     ///< Holds the index and its lock.
  std::string common_folder;  ///< Holds info/exclude. Differs in a linked work tree.
};

/// The git work tree that contains `folder`.
std::optional<WorkTree> find_work_tree(std::string_view folder);

/// Git's ignore rules for one folder: a chain of files, nearest first. Cheap to copy.
class GitRules {
 public:
  /// The rules that `folder` inherits from its parents, its repository and the user. Outside a work tree,
  /// parents count up to `project_root`. Adds each file that was looked for to `sources`.
  static GitRules above(const std::string& folder, const std::string& project_root,
                        std::vector<std::string>& sources);

  /// The rules inside `folder`, by its .gitignore. Like git, it passes over one that is a symlink.
  GitRules with_gitignore(const std::string& folder) const;
  /// The rules inside `folder`, which has a .git: those of an outer repository end there.
  GitRules with_repository(const std::string& folder) const;

  const IgnoreList::Rule* match(const Candidate& candidate) const;

  bool operator==(const GitRules& other) const { return fingerprint() == other.fingerprint(); }

 private:
  struct File;

  GitRules with_file(const std::string& path, const std::string& base, bool is_global = false) const;
  std::uint64_t fingerprint() const;

  std::shared_ptr<const File> nearest_;
};

}  // namespace reloader
