#pragma once

#include <string>
#include <unordered_set>
#include <vector>

namespace reloader {

/// The files that have changed since some point, in order.
class ChangedPaths {
 public:
  void add(const std::string& path);
  void add(const ChangedPaths& more);
  const std::vector<std::string>& all() const { return paths_; }
  bool empty() const { return seen_.empty(); }

  /// "src/a.cpp changed (+2 more)".
  std::string describe(const std::string& root) const;
  /// The first 100.
  std::vector<std::string> shortened(const std::string& folder) const;
  /// The value of RELOADER_CHANGED for a command that runs in `folder`.
  std::string as_variable(const std::string& folder) const;
  /// The content of RELOADER_CHANGED_FILE.
  std::string as_lines(const std::string& folder) const;
  /// The paths, if all are stylesheets and images; else none.
  std::vector<std::string> assets() const;
  /// Something that is no file has changed.
  void add_other_cause() { has_other_cause_ = true; }

 private:
  std::vector<std::string> paths_;
  std::unordered_set<std::size_t> seen_;
  bool has_other_cause_ = false;
};

}  // namespace reloader
