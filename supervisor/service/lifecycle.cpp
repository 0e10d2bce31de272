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
    if (std::exchange(state_.wanted, true)) return;
    state_.is_postponed = policy_.postpones && state_.generation == 0 && state_.owed == Demand{};
    if (!state_.is_postponed) owe_start();
  }

  void record(const input::Pause& pause) {
    if (pause.on && !state_.paused) state_.paused.emplace();
    if (!pause.on && state_.paused) record(input::Changed{*std::exchange(state_.paused, std::nullopt)});
  }

  void record(const input::Stop& /*input*/) { state_.wanted = false; }
  void record(const input::Calmer& /*input*/) {}
  void record(const input::Turn& turn) { state_.turn = turn; }
  void record(const input::Check& /*input*/) { state_.is_checking = true; }
  void record(const input::Checked& /*input*/) { state_.is_checking = false; }

  void record(const input::Changed& change) {
    if (change.is_deferred) return state_.deferred.add(change.demand);
    if (change.demand == Demand{}) return;
    if (state_.paused && !change.is_requested) return state_.paused->add(change.demand);
    if (state_.paused) state_.owed.add(std::exchange(*state_.paused, {}));
    if (std::exchange(state_.is_postponed, false)) owe_start();
    state_.jumps_queue = state_.jumps_queue || change.is_requested;
    state_.owed.add(change.demand);
    if (change.retries_build && state_.build == Build::failed) state_.owed.add(Steps());
    if (change.retries_build && !state_.is_building()) state_.owed.add(std::exchange(state_.deferred, {}));
    state_.backoff = 0s;
    state_.turn = {};  // The others may not have heard of this change yet.
  }

  void record(const input::Release& /*input*/) { record(input::Changed{std::exchange(state_.deferred, {})}); }

  void record(const input::RulesChanged& /*input*/) {
    if (state_.build == Build::idle) return;
    state_.unfinished.rule_commands.clear();
    state_.owed.add(Steps());
    state_.owed.steps->rule_commands.clear();
  }

  void record(const input::BuildEnded& end) {
    if (!state_.is_building()) return;
    std::vector<Command>& rule_commands = state_.unfinished.rule_commands;
    rule_commands.erase(
        rule_commands.begin(),
        rule_commands.begin() + static_cast<std::ptrdiff_t>(std::min(end.steps_done, rule_commands.size())));
    if (state_.build == Build::running && end.succeeded) state_.unfinished = {};
    state_.build = state_.build == Build::running && !end.succeeded ? Build::failed : Build::idle;
  }

  void record(const input::Ready& ready) {
    if (is(ready.generation, Child::starting) || is(ready.generation, Child::lingering))
      state_.child = Child::ready;
  }

  void record(const input::Unready& unready) {
    if (is(unready.generation, Child::ready) && !state_.exit) state_.child = Child::starting;
  }

  void record(const input::Prepared& prepared) {
    if (is(prepared.generation, Child::preparing)) stop_child();
  }

  void record(const input::Exited& exit) {
    if (!is(exit.generation, Child::starting) && !is(exit.generation, Child::ready)) return;
    const ExitStatus& status = exit.status;
    if (state_.signalled && now_ - *state_.signalled < 1s && status.signal == policy_.reload_signal) {
      actions_.emplace_back(action::ReportDeathBySignal{});
      state_.owed.add(Demand{Effect::restart});
      return stop_child();
    }
    const bool never_ran = has_never_run(status);
    const ExitPolicy policy = never_ran            ? ExitPolicy::quit
                              : status.succeeded() ? policy_.on_success
                                                   : policy_.on_failure;
    if (policy == ExitPolicy::restart) {
      if (now_ - state_.spawned >= kLongestBackoff) state_.backoff = 0s;
      state_.backoff = std::clamp(2 * state_.backoff, kShortestBackoff, kLongestBackoff);
    }
    actions_.emplace_back(action::ReportExit{policy, state_.backoff, never_ran});
    // The first two end with no change to a file: an executable caught in mid-link may come back with its old
    // bytes.
    if (status.is_transient || exit.is_obstructed || policy == ExitPolicy::restart)
      actions_.emplace_back(action::RetryAfter{status.is_transient  ? 1s
                                               : exit.is_obstructed ? 0s
                                                                    : state_.backoff});
    if (policy == ExitPolicy::quit) state_.wanted = false;
    state_.exit = status;
    state_.task_has_passed = policy_.is_task && status.succeeded();
    if (state_.child != Child::ready || !exit.port_stays_open) state_.child = Child::lingering;
    // What a failed command leaves behind would hold its port.
    if (!exit.status.succeeded() || policy != ExitPolicy::wait) stop_child();
  }

  void record(const input::Gone& gone) {
    if (gone.generation == state_.generation) state_.child = Child::none;
  }

  void record(const input::RetryDue& retry) {
    if (retry.generation == state_.generation) state_.owed.add(Demand{Effect::revive});
  }

  void record(const input::StandbyDue& due) {
    if (due.generation == state_.generation && state_.standby == Standby::none) state_.standby = Standby::due;
  }

  void record(const input::StandbyOutdated& /*input*/) {
    if (state_.standby == Standby::waiting) state_.standby = Standby::outdated;
  }

  std::vector<Action> act() {
    tend_standby();
    const bool is_busy = (state_.child == Child::starting || state_.child == Child::ready) && !state_.exit;
    const bool would_disturb = state_.owed.steps || state_.owed.effect == Effect::restart;
    state_.is_queued = state_.wanted && policy_.queues && is_busy && would_disturb && !state_.jumps_queue &&
                       !state_.is_building();
    if (state_.is_queued) return std::move(actions_);
    if (!state_.wanted) {
      cancel_build();
      if (state_.child != Child::none && state_.child != Child::stopping) stop_child();
    } else if (state_.owed.steps) {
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
  void tend_standby() {
    const bool is_of_use = state_.wanted && policy_.warms;
    if (state_.standby == Standby::outdated || (state_.standby == Standby::waiting && !is_of_use)) {
      state_.standby = Standby::due;
      actions_.emplace_back(action::DropStandby{});
    }
    const bool is_at_rest = !state_.has_work() && !state_.is_building() && state_.child != Child::preparing &&
                            state_.child != Child::stopping;
    if (state_.standby == Standby::due && is_of_use && is_at_rest) {
      state_.standby = Standby::waiting;
      actions_.emplace_back(action::BootStandby{});
    }
  }

  /// The table: what each kind of child needs, given that a change is owed and the build is done.
  void renew_child() {
    if (state_.owed.effect == Effect::signal && state_.exit) state_.owed.effect = Effect::restart;
    const Effect effect = state_.owed.effect;
    const bool may_stop = calm_ != Calm::unsettled &&
                          (!policy_.takes_turns || state_.turn.may_stop || effect != Effect::restart);
    const bool may_start = calm_ == Calm::settled;
    switch (state_.child) {
      case Child::none:
        if (may_start && (!policy_.takes_turns || state_.turn.may_start)) spawn();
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

  void owe_start() {
    state_.owed.add(Demand{Effect::restart});
    if (policy_.has_build || state_.build == Build::failed)
      state_.owed.add(Steps{.rule_commands = {}, .build = policy_.has_build});
  }

  bool has_never_run(const ExitStatus& status) const {
    const bool shell_could_not =
        policy_.is_shell_text && (status.code == 126 || status.code == 127) && now_ - state_.spawned < 1s;
    return policy_.is_original && state_.generation == 1 && !policy_.has_build &&
           (!status.start_error.empty() || shell_could_not);
  }

  bool is(int generation, Child child) const {
    return generation == state_.generation && child == state_.child;
  }

  void start_build() {
    state_.unfinished.add(*std::exchange(state_.owed.steps, std::nullopt));
    state_.build = Build::running;
    actions_.emplace_back(action::StartBuild{state_.unfinished});
  }

  void cancel_build() {
    if (state_.build != Build::running) return;
    state_.build = Build::cancelling;
    state_.owed.add(Steps());
    actions_.emplace_back(action::CancelBuild{});
  }

  void spawn() {
    state_.owed = {};
    state_.child = Child::starting;
    state_.standby = Standby::none;
    if (!state_.deferred.steps) state_.deferred = {};  // This child has those changes.
    state_.exit.reset();
    state_.jumps_queue = state_.task_has_passed = false;
    state_.signalled.reset();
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
    if (std::holds_alternative<action::SignalChild>(instead_of_restart)) state_.signalled = now_;
    actions_.push_back(instead_of_restart);
  }

  State& state_;
  const Policy& policy_;
  Calm calm_;
  TimePoint now_;
  std::vector<Action> actions_;
};

}  // namespace

bool State::has_work() const {
  return wanted && (owed.steps || (build == Build::idle && owed != Demand{}));
}

bool State::is_about_to_stop() const {
  return has_work() && !is_queued && !owed.steps && owed.effect == Effect::restart && child != Child::none;
}

bool State::builds_for_restart() const {
  return wanted && !is_queued && (owed.steps || is_building()) && owed.effect != Effect::none &&
         child != Child::none;
}

std::vector<Action> step(State& state, const Policy& policy, const Input& input, Calm calm, TimePoint now) {
  Step step(state, policy, calm, now);
  std::visit([&](const auto& fact) { step.record(fact); }, input);
  return step.act();
}

}  // namespace reloader::lifecycle
