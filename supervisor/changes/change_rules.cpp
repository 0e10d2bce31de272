#include "supervisor/changes/change_rules.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/access/elf.hpp"
#include "supervisor/access/file_kinds.hpp"

namespace reloader {
namespace {

ChangeFacts::Kind kind_of(const Change& change) {
  if (change.is_module && classify_binary(change.path) != Binary::none) return ChangeFacts::Kind::native_code;
  if (is_compiled_source(change.path)) return ChangeFacts::Kind::compiled_source;
  if (is_code(change.path)) return ChangeFacts::Kind::other_code;
  return is_swappable(change.path) ? ChangeFacts::Kind::swappable : ChangeFacts::Kind::data;
}

}  // namespace

ChangeRules::ChangeRules(const ServiceSettings& settings) : settings_(&settings) {
  for (const Rule& rule : settings.rules) rule_patterns_.push_back(compile_patterns(rule.match));
  look_at_executable();
}

void ChangeRules::look_at_executable() {
  is_prebuilt_ = runs_prebuilt_executable(*settings_);
}

bool ChangeRules::is_out_of_reach(const std::string& path) const {
  return is_prebuilt_ && decide(facts_of({path, path})).outcome == Decision::Outcome::unbuilt_source;
}

ChangeFacts ChangeRules::facts_of(const Change& change) const {
  const ChildSettings& child = settings_->child;
  const bool is_env_file = std::ranges::count(child.env_files, change.path) > 0;
  const auto matches = [&](const IgnoreList& patterns) {
    return patterns.covers(change.path, settings_->trees.project_root);
  };
  const auto matched = std::ranges::find_if(rule_patterns_, matches);
  const auto runs_no_tests = [&] {
    return !child.build && (is_prebuilt_ || contains(child.command.text(), "go run "));
  };
  return {
      .kind = kind_of(change),
      .rule = matched != rule_patterns_.end() ? &settings_->rules[matched - rule_patterns_.begin()] : nullptr,
      .is_touch = change.what == Change::What::touched,
      .is_module = change.is_module,
      .is_in_tree = change.is_in_tree,
      .is_named = is_env_file || std::ranges::count(settings_->trees.watch, change.path) > 0,
      .is_unused = change.path.ends_with("_test.go") && runs_no_tests(),
      .needs_new_process = is_env_file || (settings_->reload_signal && change.path == executable_of(child)),
      .has_build = child.build.has_value(),
      .has_reload_signal = settings_->reload_signal.has_value(),
      .is_narrowed = settings_->is_narrowed(),
      .is_prebuilt = is_prebuilt_};
}

}  // namespace reloader
