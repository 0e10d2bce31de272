#include "supervisor/service/lifecycle.hpp"

#include <algorithm>

namespace reloader::lifecycle {
namespace {

constexpr Duration kShortestBackoff = 100ms;
constexpr Duration kLongestBackoff = 10s;

class Step {
 public:
  Step(State& state, const Policy& policy, Calm calm, TimePoint now)
      : state_(state), policy_(policy), calm_(calm), now_(now) {}

  void record(const input::Start& /*input*/) {
    if (!std::exchange(state_.wanted, true))
      state_.owed.add({.effect = Effect::restart, .build = policy_.has_build});
  }
  void record(const input::Stop& /*input*/) { state_.wanted = false; }
  void record(const input::Calmer& /*input*/) {}

  void record(const input::Changed& change) {
    state_.owed.add(change.demand);
    if (change.demand != Demand{}) state_.backoff = 0s;
  }

  void record(const input::BuildEnded& end) {
    if (state_.build == Build::running) state_.build = end.succeeded ? Build::idle : Build::failed;
    if (state_.build == Build::cancelling) state_.build = Build::idle;
  }

  void record(const input::Ready& ready) {
    if (is(ready.generation, Child::starting) || is(ready.generation, Child::lingering))
      state_.child = Child::ready;
  }

  void record(const input::Prepared& prepared) {
    if (is(prepared.generation, Child::preparing)) stop_child();
  }

  void record(const input::Exited& exit) {
    if (!is(exit.generation, Child::starting) && !is(exit.generation, Child::ready)) return;
    ExitPolicy policy = exit.status.succeeded() ? policy_.on_success : policy_.on_failure;
    if (policy == ExitPolicy::restart) {
      if (now_ - state_.spawned >= kLongestBackoff) state_.backoff = 0s;
      state_.backoff = std::clamp(2 * state_.backoff, kShortestBackoff, kLongestBackoff);
    }
    actions_.emplace_back(action::HandleExit{policy, state_.backoff});
    if (policy == ExitPolicy::quit) state_.wanted = false;
    state_.command_has_exited = true;
    if (state_.child != Child::ready || !exit.port_stays_open) state_.child = Child::lingering;
    // What a failed command leaves behind would hold its port.
    if (!exit.status.succeeded() || policy != ExitPolicy::wait) stop_child();
  }

  void record(const input::Gone& gone) {
    if (gone.generation == state_.generation) state_.child = Child::none;
  }

  void record(const input::RetryDue& retry) {
    if (retry.generation == state_.generation) state_.owed.add({.effect = Effect::revive});
  }

  std::vector<Action> act() {
    if (!state_.wanted) {
      cancel_build();
      if (state_.child != Child::none && state_.child != Child::stopping) stop_child();
    } else if (state_.owed.build) {
      cancel_build();
      if (!state_.is_building() && calm_ == Calm::settled) start_build();
    } else if (state_.build == Build::idle && state_.owed.effect != Effect::none) {
      renew_child();
    }
    if (state_.wanted && state_.owed == Demand{.refresh = true} && state_.build == Build::idle &&
        calm_ == Calm::settled) {
      state_.owed = {};
      actions_.emplace_back(action::Refresh{});
    }
    return std::move(actions_);
  }

 private:
  /// The table: what each kind of child needs, given that a change is owed and the build is done.
  void renew_child() {
    if (state_.owed.effect == Effect::signal && state_.command_has_exited)
      state_.owed.effect = Effect::restart;
    const Effect effect = state_.owed.effect;
    const bool may_stop = calm_ != Calm::unsettled;
    const bool may_start = calm_ == Calm::settled;
    switch (state_.child) {
      case Child::none:
        if (may_start) spawn();
        break;
      case Child::starting:
      case Child::ready:
        if (effect == Effect::restart && may_stop) prepare();
        if (effect == Effect::signal && may_start) settle_for(action::SignalChild{});
        if (effect == Effect::revive && may_start) settle_for(action::KeepChild{});
        break;
      case Child::lingering:
        if (may_stop) stop_child();
        break;
      case Child::preparing:
      case Child::stopping: break;
    }
  }

  bool is(int generation, Child child) const {
    return generation == state_.generation && child == state_.child;
  }

  void start_build() {
    state_.owed.build = false;
    state_.build = Build::running;
    actions_.emplace_back(action::StartBuild{});
  }

  void cancel_build() {
    if (state_.build != Build::running) return;
    state_.build = Build::cancelling;
    state_.owed.build = true;
    actions_.emplace_back(action::CancelBuild{});
  }

  void spawn() {
    state_.owed = {};
    state_.child = Child::starting;
    state_.command_has_exited = false;
    state_.spawned = now_;
    ++state_.generation;
    actions_.emplace_back(action::Spawn{});
  }

  void prepare() {
    state_.child = Child::preparing;
    actions_.emplace_back(action::Prepare{});
  }

  void stop_child() {
    state_.child = Child::stopping;
    actions_.emplace_back(action::StopChild{});
  }

  void settle_for(const Action& instead_of_restart) {
    state_.owed.effect = Effect::none;
    actions_.push_back(instead_of_restart);
  }

  State& state_;
  const Policy& policy_;
  Calm calm_;
  TimePoint now_;
  std::vector<Action> actions_;
};

}  // namespace

void Demand::add(const Demand& more) {
  effect = std::max(effect, more.effect);
  build = build || more.build;
  refresh = refresh || more.refresh;
}

bool State::has_work() const {
  return wanted && (owed.build || (build == Build::idle && owed != Demand{}));
}

bool State::waits_for_files() const {
  return has_work() && !is_building() &&
         (owed.build || (child != Child::preparing && child != Child::stopping));
}

bool State::is_about_to_stop() const {
  return has_work() && !owed.build && owed.effect == Effect::restart && child != Child::none;
}

bool State::builds_for_restart() const {
  return wanted && (owed.build || is_building()) && owed.effect != Effect::none && child != Child::none;
}

std::vector<Action> step(State& state, const Policy& policy, const Input& input, Calm calm, TimePoint now) {
  Step step(state, policy, calm, now);
  std::visit([&](const auto& fact) { step.record(fact); }, input);
  return step.act();
}

}  // namespace reloader::lifecycle
