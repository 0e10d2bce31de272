#include "supervisor/changes/change_policy.hpp"

#include <algorithm>

#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/access/elf.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {
namespace {

using lifecycle::Effect;

Consequence apply(const Rule& rule) {
  Consequence consequence{{.build = rule.run.has_value(), .refresh = rule.then == Rule::Then::browser},
                          rule.run};
  if (rule.then == Rule::Then::restart) consequence.demand.effect = Effect::restart;
  if (rule.then == Rule::Then::signal) consequence.demand.effect = Effect::signal;
  return consequence;
}

}  // namespace

bool is_native_code(const Change& change) {
  return change.is_module && classify_binary(change.path) != Binary::none;
}

Triage::Triage(const ServiceSettings& settings) : settings_(&settings) {
  for (const Rule& rule : settings.rules) rule_patterns_.push_back(compile_patterns(rule.match));
  look_at_executable();
}

void Triage::look_at_executable() {
  is_prebuilt_ = runs_prebuilt_executable(*settings_);
}

std::optional<Consequence> Triage::judge(const Change& change, bool build_makes_modules) const {
  if (is_native_code(change)) return Consequence{{Effect::restart}};  // It is built already.
  if (const Rule* rule = rule_for(change.path)) return apply(*rule);
  const bool is_source = !change.is_module && is_compiled_source(change.path);
  if (is_source && is_out_of_reach(change.path)) return std::nullopt;

  const bool builds = settings_->child.build.has_value();
  const bool only_through_modules = builds && is_source && (build_makes_modules || is_prebuilt_);
  return Consequence{{only_through_modules ? Effect::revive : reload_effect(change), builds}};
}

Consequence Triage::judge_build_product(const Change& change) const {
  return {{is_native_code(change) ? Effect::restart : reload_effect(change)}};
}

const Rule* Triage::rule_for(const std::string& path) const {
  for (std::size_t at = 0; at < rule_patterns_.size(); ++at) {
    if (rule_patterns_[at].covers(path, settings_->trees.project_root)) return &settings_->rules[at];
  }
  return nullptr;
}

bool Triage::is_out_of_reach(const std::string& path) const {
  const bool asked_for = !settings_->watches_default_tree || !settings_->trees.extensions.empty();
  return is_prebuilt_ && !settings_->child.build && !asked_for && is_compiled_source(path) &&
         rule_for(path) == nullptr;
}

Effect Triage::reload_effect(const Change& change) const {
  // No signal can give a process a new environment or a new executable.
  const ChildSettings& child = settings_->child;
  const bool needs_restart = !settings_->reload_signal ||
                             std::ranges::count(child.env_files, change.path) > 0 ||
                             change.path == executable_of(child);
  return needs_restart ? Effect::restart : Effect::signal;
}

}  // namespace reloader
