#pragma once

#include <optional>
#include <vector>

#include "supervisor/service/lifecycle.hpp"
#include "watcher/tree/audience.hpp"

namespace reloader {

/// What one change calls for.
struct Consequence {
  lifecycle::Demand demand;
  std::optional<Command> task = {};  ///< A rule's command, to be run in place of the build.
};

/// Whether a module is an executable or a library, not a script or data.
bool is_native_code(const Change& change);

/// Applies a service's rules and defaults to changed files.
class Triage {
 public:
  explicit Triage(const ServiceSettings& settings);

  /// `build_makes_modules` is whether compiled sources can only reach the child through its modules.
  /// Nothing, if the change cannot reach the child at all.
  std::optional<Consequence> judge(const Change& change, bool build_makes_modules) const;
  /// For a module that the build has written.
  Consequence judge_build_product(const Change& change) const;

  /// Notes whether the command is a native executable of the project. That cannot be told in mid-link.
  void look_at_executable();

  const Rule* rule_for(const std::string& path) const;
  /// Whether a file in a tree could only restart the same old executable, and nobody has asked for that.
  bool is_out_of_reach(const std::string& path) const;

 private:
  lifecycle::Effect reload_effect(const Change& change) const;

  const ServiceSettings* settings_;
  std::vector<IgnoreList> rule_patterns_;
  bool is_prebuilt_ = false;
};

}  // namespace reloader
