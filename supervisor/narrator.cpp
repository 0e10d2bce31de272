#include "supervisor/narrator.hpp"

namespace reloader {

using lifecycle::Build;
using lifecycle::Child;
using Outlook = Status::Outlook;
using Phase = Status::Phase;

Narrator::Narrator(const ServiceSettings& settings, const lifecycle::State& state, Observer emit)
    : settings_(settings), state_(state), emit_(std::move(emit)) {
  status_.service = settings.title();
}

void Narrator::announce(event::Changed::Action action) {
  const ChangedPaths paths = std::exchange(unannounced_, {});
  const std::string other = std::exchange(other_cause_, {});
  if (paths.empty() && other.empty()) return;
  const std::string& root = settings_.trees.project_root;
  cause_ = other.empty() ? paths.describe(root) : other;
  emit(event::Changed{cause_, paths.shortened(root), action});
}

void Narrator::set_result(std::string result, std::string output) {
  result_ = std::move(result);
  output_ = std::move(output);
}

void Narrator::publish(const Facts& facts) {
  const Generation* child = facts.child;
  if (std::exchange(obstacle_, facts.obstacle) != facts.obstacle && obstacle_) {
    notify(event::Notice::Level::warning,
           *obstacle_ + (child != nullptr ? "; old code is running until that is fixed"
                                          : "; waiting until that is fixed"));
  }
  Status status{.service = settings_.title(),
                .phase = phase(facts),
                .outlook = outlook(facts),
                .generation = state_.generation,
                .pid = child != nullptr ? child->pid() : std::nullopt,
                .address = child != nullptr ? child->address() : std::nullopt,
                .cause = is_first_start() ? "first start" : cause_,
                .result = result_,
                .output = {}};
  if (obstacle_ || status.outlook == Outlook::outdated) {
    status.result = obstacle_ ? *obstacle_ : *facts.outdated;
  } else if (status.outlook == Outlook::failed) {
    status.output = output_;
  }
  if (status == status_) return;
  status_ = std::move(status);
  emit(status_);
}

Phase Narrator::phase(const Facts& facts) const {
  if (!state_.wanted && !state_.is_down()) return Phase::stopping;
  if (!state_.wanted)
    return state_.generation == 0 && state_.build == Build::idle ? Phase::waiting : Phase::stopped;
  if (state_.is_building() || state_.owed.build) return Phase::building;
  if (state_.build == Build::failed) return Phase::failed;
  if (state_.owed.effect == lifecycle::Effect::restart)
    return state_.generation == 0 ? Phase::starting : Phase::restarting;
  if (state_.child == Child::starting) return Phase::starting;
  if (state_.child == Child::ready) return Phase::ready;
  return facts.exited_well ? Phase::exited : Phase::failed;
}

Outlook Narrator::outlook(const Facts& facts) const {
  if (facts.obstacle) return state_.child == Child::ready ? Outlook::outdated : Outlook::failed;
  if (!state_.wanted) return phase(facts) == Phase::waiting ? Outlook::pending : Outlook::failed;
  if (state_.has_work() || state_.is_building()) return Outlook::pending;
  if (state_.build == Build::failed) return Outlook::failed;
  if (state_.child == Child::ready) return facts.outdated ? Outlook::outdated : Outlook::ready;
  const bool may_get_ready = state_.child == Child::starting || state_.child == Child::lingering;
  return may_get_ready && (facts.child == nullptr || !facts.child->is_late()) ? Outlook::pending
                                                                              : Outlook::failed;
}

}  // namespace reloader
