#pragma once

#include <string>
#include <unordered_set>
#include <vector>

namespace reloader {

/// The files that have changed since some point, as far as they need telling: the first 100, and how many.
class ChangedPaths {
 public:
  void add(const std::string& path);
  std::vector<std::string> first() const { return first_; }
  bool empty() const { return seen_.empty(); }

  /// "src/a.cpp changed (+2 more)".
  std::string describe(const std::string& root) const;
  std::vector<std::string> shortened(const std::string& folder) const;
  /// The value of RELOADER_CHANGED for a command that runs in `folder`.
  std::string as_variable(const std::string& folder) const;
  bool are_all_stylesheets() const { return all_stylesheets_; }

 private:
  std::vector<std::string> first_;
  std::unordered_set<std::size_t> seen_;
  bool all_stylesheets_ = true;
};

}  // namespace reloader
