#pragma once

#include <variant>
#include <vector>

#include "loop/base/time.hpp"
#include "supervisor/changes/demand.hpp"
#include "supervisor/process/exit_status.hpp"
#include "supervisor/settings.hpp"

/// The life of one service as a pure state machine: (state, input, calm, now) -> actions.
///
/// An input only records a fact. One function then compares what is wanted with what is, and acts on the
/// difference; so no order of inputs can lose a change. Inputs about a child carry its generation, so a late
/// one cannot touch the next child.
namespace reloader::lifecycle {

namespace input {
struct Start {};
struct Stop {};
struct Changed {
  Demand demand;
  bool retries_build = true;  ///< After a failed one nothing may start until one has succeeded.
  bool is_deferred = false;   ///< It waits for Release, or for another change.
  bool is_requested = false;  ///< By the user, so that neither a pause nor a queue holds it back.
};
struct Pause {
  bool on;
};
struct Release {};
/// The rules' commands that are still owed are so no longer.
struct RulesChanged {};
struct Calmer {};
/// What the other services allow now. See start_order.
struct Turn {
  bool may_stop = false;
  bool may_start = false;
  bool operator==(const Turn&) const = default;
};
/// Someone waits to hear whether the latest code runs. All changes so far have been given once Checked
/// follows.
struct Check {};
struct Checked {};
struct BuildEnded {
  bool succeeded;
  std::size_t steps_done = 0;
};
struct Ready {
  int generation;
};
/// It has closed its port, or says that it is reloading.
struct Unready {
  int generation;
};
struct Prepared {
  int generation;
};
struct Exited {
  int generation;
  ExitStatus status;
  bool port_stays_open = false;  ///< It has left a daemon that listens.
  bool is_obstructed = false;    ///< It could not start for a reason that the next start will wait for.
};
struct Gone {
  int generation;
};
struct RetryDue {
  int generation;
};
/// That generation has had time to settle, so the next may boot beside it.
struct StandbyDue {
  int generation;
};
/// The standby was booted with other settings.
struct StandbyOutdated {};
}  // namespace input

using Input = std::variant<input::Start, input::Stop, input::Changed, input::Pause, input::Release,
                           input::RulesChanged, input::Calmer, input::Turn, input::Check, input::Checked,
                           input::BuildEnded, input::Ready, input::Unready, input::Prepared, input::Exited,
                           input::Gone, input::RetryDue, input::StandbyDue, input::StandbyOutdated>;

namespace action {
/// Answered by BuildEnded.
struct StartBuild {
  Steps steps;
};
struct CancelBuild {};
/// Takes the standby, if there is one: as the child if it is still good, and else away.
struct Spawn {};
/// Boots the next generation as far as it has no effect.
struct BootStandby {};
struct DropStandby {};
/// Let requests finish and run the hook; answered by Prepared.
struct Prepare {};
/// Answered by Gone.
struct StopChild {};
struct SignalChild {};
/// The build has changed nothing that the child is made of.
struct KeepChild {};
struct Refresh {};
/// The child has exited by itself.
struct ReportExit {
  ExitPolicy policy;
  Duration delay;
  bool never_ran;  ///< The command could not be run at the first start, and no build is there to mend that.
};
/// It has died of the reload signal, for which a child that is still starting may have no handler yet.
struct ReportDeathBySignal {};
/// Answered by RetryDue.
struct RetryAfter {
  Duration delay;
};
}  // namespace action

using Action =
    std::variant<action::StartBuild, action::CancelBuild, action::Spawn, action::Prepare, action::StopChild,
                 action::SignalChild, action::KeepChild, action::Refresh, action::ReportExit,
                 action::ReportDeathBySignal, action::RetryAfter, action::BootStandby, action::DropStandby>;

enum class Build { idle, running, cancelling, failed };

enum class Child {
  none,
  starting,
  ready,
  lingering,  ///< The command has exited well, and may have left a daemon to do its work.
  preparing,
  stopping,
};

enum class Standby { none, due, waiting, outdated };

struct Policy {
  bool has_build = false;
  ExitPolicy on_success = ExitPolicy::wait;
  ExitPolicy on_failure = ExitPolicy::wait;
  int reload_signal = SIGHUP;
  bool is_shell_text = false;
  bool is_original = false;  ///< Not added by an edit, so a command that cannot be run ends reloader.
  bool is_task = false;
  bool queues = false;       ///< A change waits until the command has exited.
  bool postpones = false;    ///< The first start waits for a change.
  bool takes_turns = false;  ///< It comes after another service, or another after it.
  bool warms = false;
};

struct State {
  bool wanted = false;
  /// All work that is owed is here: due, held back, or begun and not finished.
  Demand owed;
  Demand deferred;
  std::optional<Demand> paused;  ///< Set during a pause, and holding its changes.
  Steps unfinished;
  bool is_postponed = false;
  bool is_queued = false;
  bool jumps_queue = false;
  bool task_has_passed = false;
  input::Turn turn;
  bool is_checking = false;
  Build build = Build::idle;
  Child child = Child::none;
  Standby standby = Standby::none;
  std::optional<ExitStatus> exit;  ///< Of the command itself, if it has ended unasked.
  int generation = 0;
  TimePoint spawned;
  std::optional<TimePoint> signalled;
  Duration backoff = 0s;

  bool is_building() const { return build == Build::running || build == Build::cancelling; }
  bool is_down() const { return child == Child::none && !is_building(); }
  /// Whether there is work that only waits for the files, or for the old child to go.
  bool has_work() const;
  /// Whether the next thing to happen is that a child goes, to make way for a new one.
  bool is_about_to_stop() const;
  /// Whether a child runs, and may go once a build is done.
  bool builds_for_restart() const;
};

std::vector<Action> step(State& state, const Policy& policy, const Input& input, Calm calm, TimePoint now);

}  // namespace reloader::lifecycle
