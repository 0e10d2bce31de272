#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace reloader {

struct WorkTree {
  std::string top;
  std::string git_folder;     ///< Holds the index and its lock.
  std::string common_folder;  ///< Holds info/exclude. Differs in a linked work tree.
};

/// The git work tree whose top is `top`.
std::optional<WorkTree> work_tree_at(const std::string& top);
/// The one that contains `folder`.
std::optional<WorkTree> find_work_tree(std::string_view folder);

/// What git tracks in one work tree. It is asked at the first question, and only digests are kept.
class TrackedFiles {
 public:
  explicit TrackedFiles(std::string top) : top_(std::move(top)) {}

  const std::string& top() const { return top_; }
  /// Whether this is a tracked file, or a folder above one.
  bool has(std::string_view path) const;
  /// Whether a tracked file in the same folder has the same extension.
  bool has_sibling_of(std::string_view path) const;
  std::uint64_t fingerprint() const;

 private:
  const std::vector<std::uint64_t>& digests() const;

  std::string top_;
  mutable std::optional<std::vector<std::uint64_t>> digests_;
  mutable std::uint64_t fingerprint_ = 0;
};

}  // namespace reloader
