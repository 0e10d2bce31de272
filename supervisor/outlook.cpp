#include "supervisor/outlook.hpp"

namespace reloader {

using lifecycle::Build;
using lifecycle::Child;

Status::Phase phase_of(const lifecycle::State& state, bool exited_well) {
  using Phase = Status::Phase;
  if (!state.wanted && !state.is_down()) return Phase::stopping;
  if (!state.wanted)
    return state.generation == 0 && state.build == Build::idle ? Phase::waiting : Phase::stopped;
  if (state.is_building() || state.owed.build) return Phase::building;
  if (state.build == Build::failed) return Phase::failed;
  if (state.owed.effect == lifecycle::Effect::restart)
    return state.generation == 0 ? Phase::starting : Phase::restarting;
  if (state.child == Child::starting) return Phase::starting;
  if (state.child == Child::ready) return Phase::ready;
  return exited_well ? Phase::exited : Phase::failed;
}

Status::Outlook outlook_of(const lifecycle::State& state, const Troubles& troubles) {
  using Outlook = Status::Outlook;
  if (troubles.obstructed) return state.child == Child::ready ? Outlook::outdated : Outlook::failed;
  if (!state.wanted)
    return phase_of(state, true) == Status::Phase::waiting ? Outlook::pending : Outlook::failed;
  if (state.has_work() || state.is_building()) return Outlook::pending;
  if (state.build == Build::failed) return Outlook::failed;
  if (state.child == Child::ready) return troubles.outdated ? Outlook::outdated : Outlook::ready;
  const bool may_get_ready = state.child == Child::starting || state.child == Child::lingering;
  return may_get_ready && !troubles.late ? Outlook::pending : Outlook::failed;
}

}  // namespace reloader
