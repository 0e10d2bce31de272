#pragma once

#include <vector>

#include "supervisor/changes/change_policy.hpp"
#include "watcher/change.hpp"

namespace reloader {

/// The facts about a change that a service's settings and the file's path are enough to tell.
class ChangeRules {
 public:
  explicit ChangeRules(const ServiceSettings& settings);

  /// Notes whether the command is a native executable of the project. That cannot be told in mid-link.
  void look_at_executable();
  /// As for a person's change of a file in a tree.
  ChangeFacts facts_of(const Change& change) const;
  /// Whether a file in a tree could only restart the same old executable, and nobody has asked for that.
  bool is_out_of_reach(const std::string& path) const;

 private:
  const ServiceSettings* settings_;
  std::vector<IgnoreList> rule_patterns_;
  bool is_prebuilt_ = false;
};

}  // namespace reloader
