#include "supervisor/changes/change_policy.hpp"

namespace reloader {
namespace {

using Kind = ChangeFacts::Kind;
using Outcome = Decision::Outcome;

Effect reload_effect(const ChangeFacts& facts) {
  const bool signal_will_do =
      facts.has_reload_signal && !facts.needs_new_process && facts.kind != Kind::native_code;
  return signal_will_do ? Effect::signal : Effect::restart;
}

Demand demand_of(const Rule& rule) {
  Demand demand{.refresh = rule.then == Rule::Then::browser};
  if (rule.run) demand.steps = Steps{{*rule.run}};
  if (rule.then == Rule::Then::restart) demand.effect = Effect::restart;
  if (rule.then == Rule::Then::signal) demand.effect = Effect::signal;
  return demand;
}

/// A build that the shim cannot see into leaves no proof. But what changes under it, and is neither a source
/// nor anything that it has read, is taken for its product.
bool is_product(const ChangeFacts& facts) {
  const bool only_child_reads_it =
      (!facts.is_watched_anyway || (facts.is_module && !facts.is_in_tree && !facts.build_is_seen)) &&
      !facts.build_has_old_version;
  return facts.author == Author::own_build ||
         (facts.was_during_build && (facts.kind == Kind::native_code || only_child_reads_it));
}

/// For a change that is someone else's work, and reaches the service.
Decision decide_for_outside_change(const ChangeFacts& facts) {
  if (facts.kind == Kind::native_code) return {Outcome::act, {Effect::restart}};  // It is built already.
  if (facts.rule != nullptr) return {Outcome::act, demand_of(*facts.rule)};
  const bool is_code = facts.kind == Kind::compiled_source || facts.kind == Kind::other_code;
  if (facts.author == Author::other_child && !is_code && !facts.is_named)
    return facts.kind == Kind::swappable ? Decision{Outcome::act, {.refresh = true}}
                                         : Decision{Outcome::nothing};
  if (facts.is_unused && !facts.is_touch && !facts.is_narrowed) return {Outcome::nothing};

  const bool is_source = facts.kind == Kind::compiled_source && !facts.is_module;
  if (is_source && facts.is_prebuilt && !facts.has_build && !facts.is_narrowed &&
      !facts.child_has_old_version)
    return {Outcome::unbuilt_source};
  const bool build_may_read_it =
      facts.is_watched_anyway || facts.build_has_old_version || !facts.build_is_seen;
  if (!facts.has_build || !build_may_read_it) return {Outcome::act, {reload_effect(facts)}};
  const bool only_through_modules =
      is_source && !facts.child_has_old_version && (facts.build_makes_modules || facts.is_prebuilt);
  return {Outcome::act,
          {only_through_modules ? Effect::revive : reload_effect(facts),
           Steps{.rule_commands = {}, .build = true}}};
}

}  // namespace

Decision decide(const ChangeFacts& facts) {
  if (facts.author == Author::own_child) return {Outcome::own_write};
  if (!facts.is_watched_anyway && !facts.child_has_old_version && !facts.build_has_old_version)
    return {Outcome::nothing};
  if (is_product(facts)) return {Outcome::product, {reload_effect(facts)}};
  Decision decision = decide_for_outside_change(facts);
  if (facts.author == Author::other_build)
    decision.demand.steps.reset();  // Two builds would trigger each other.
  return decision;
}

}  // namespace reloader
