#include "supervisor/service/status.hpp"

#include <algorithm>

namespace reloader {

using lifecycle::Build;
using lifecycle::Child;
using Outlook = Status::Outlook;
using Phase = Status::Phase;

Phase phase_of(const lifecycle::State& state) {
  if (!state.wanted && !state.is_down()) return Phase::stopping;
  if (!state.wanted)
    return state.generation == 0 && state.build == Build::idle ? Phase::waiting : Phase::stopped;
  if (state.is_postponed) return Phase::waiting;
  if (state.is_queued) return state.child == Child::ready ? Phase::ready : Phase::starting;
  if (state.is_building() || state.owed.steps) return Phase::building;
  if (state.build == Build::failed) return Phase::failed;
  if (state.owed.effect == Effect::restart)
    return state.generation == 0 ? Phase::starting : Phase::restarting;
  if (state.child == Child::starting) return Phase::starting;
  if (state.child == Child::ready) return Phase::ready;
  return !state.exit || state.exit->succeeded() ? Phase::exited : Phase::failed;
}

Outlook outlook_of(const lifecycle::State& state, const Circumstances& circumstances) {
  if (circumstances.is_obstructed) return state.child == Child::ready ? Outlook::outdated : Outlook::failed;
  if (!state.wanted) return phase_of(state) == Phase::waiting ? Outlook::pending : Outlook::failed;
  if (state.paused && (state.child == Child::ready || state.task_has_passed) && !state.has_work())
    return Outlook::outdated;
  if (state.is_queued && state.child == Child::ready) return Outlook::outdated;
  if (state.is_queued && circumstances.is_late) return Outlook::failed;
  if (state.has_work() || state.is_building()) return Outlook::pending;
  if (state.build == Build::failed) return Outlook::failed;
  if (state.child == Child::ready || state.task_has_passed)
    return circumstances.is_outdated || state.deferred != Demand{} ? Outlook::outdated : Outlook::ready;
  const bool may_get_ready = state.child == Child::starting || state.child == Child::lingering;
  return may_get_ready && !circumstances.is_late ? Outlook::pending : Outlook::failed;
}

bool is_wait_over(std::span<const Status> statuses) {
  const auto has = [&](Outlook outlook) {
    return std::ranges::count(statuses, outlook, &Status::outlook) > 0;
  };
  return std::ranges::none_of(statuses, &Status::is_checking) &&
         (has(Outlook::failed) || !has(Outlook::pending));
}

}  // namespace reloader
