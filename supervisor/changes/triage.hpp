#pragma once

#include <optional>
#include <vector>

#include "supervisor/lifecycle.hpp"
#include "watcher/audience.hpp"

namespace reloader {

/// What one change calls for.
struct Consequence {
  lifecycle::Demand demand;
  std::optional<Command> task = {};  ///< A rule's command, to be run in place of the build.
};

/// Applies a service's rules and defaults to changed files.
class Triage {
 public:
  explicit Triage(const ServiceSettings& settings);

  /// `build_makes_modules` is whether compiled sources can only reach the child through its modules.
  /// Nothing, if the change cannot reach the child at all.
  std::optional<Consequence> judge(const Change& change, bool build_makes_modules) const;
  /// For a module that the build has written.
  Consequence judge_build_product(const Change& change) const;

  const Rule* rule_for(const std::string& path) const;
  /// Whether a file is a compiled source that no rule speaks of.
  bool is_plain_compiled_source(const std::string& path) const;

 private:
  lifecycle::Effect reload_effect(const Change& change) const;

  const ServiceSettings* settings_;
  std::vector<IgnoreList> rule_patterns_;
};

}  // namespace reloader
