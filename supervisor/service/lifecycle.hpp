#pragma once

#include <variant>
#include <vector>

#include "loop/base/time.hpp"
#include "supervisor/process/exit_status.hpp"
#include "supervisor/settings.hpp"

/// The life of one service as a pure state machine: (state, input, calm, now) -> actions.
///
/// An input only records a fact. One function then compares what is wanted with what is, and acts on the
/// difference; so no order of inputs can lose a change. Inputs about a child carry its generation, so a late
/// one cannot touch the next child.
namespace reloader::lifecycle {

/// What a change asks of the child. Each includes those before it.
enum class Effect {
  none,
  revive,  ///< Start it if it is not running.
  signal,
  restart,
};

/// What changes ask for, and has not been done yet.
struct Demand {
  Effect effect = Effect::none;
  bool build = false;
  bool refresh = false;  ///< Tell the browsers.
  bool operator==(const Demand&) const = default;

  void add(const Demand& more);
};

/// How far the files have come to rest.
enum class Calm {
  unsettled,
  nearly,  ///< Enough to stop the old child, though not to start the new one.
  settled,
};

namespace input {
struct Start {};
struct Stop {};
struct Changed {
  Demand demand;
};
struct Calmer {};
struct BuildEnded {
  bool succeeded;
};
struct Ready {
  int generation;
};
struct Prepared {
  int generation;
};
struct Exited {
  int generation;
  ExitStatus status;
  bool port_stays_open = false;  ///< It has left a daemon that listens.
};
struct Gone {
  int generation;
};
struct RetryDue {
  int generation;
};
}  // namespace input

using Input = std::variant<input::Start, input::Stop, input::Changed, input::Calmer, input::BuildEnded,
                           input::Ready, input::Prepared, input::Exited, input::Gone, input::RetryDue>;

namespace action {
struct StartBuild {};
struct CancelBuild {};
struct Spawn {};
/// Let requests finish and run the hook; answered by Prepared.
struct Prepare {};
/// Answered by Gone.
struct StopChild {};
struct SignalChild {};
/// The build has changed nothing that the child is made of.
struct KeepChild {};
struct Refresh {};
/// The child has exited by itself. For `restart`, RetryDue should follow after `delay`.
struct HandleExit {
  ExitPolicy policy;
  Duration delay;
};
}  // namespace action

using Action =
    std::variant<action::StartBuild, action::CancelBuild, action::Spawn, action::Prepare, action::StopChild,
                 action::SignalChild, action::KeepChild, action::Refresh, action::HandleExit>;

enum class Build { idle, running, cancelling, failed };

enum class Child {
  none,
  starting,
  ready,
  lingering,  ///< The command has exited well, and may have left a daemon to do its work.
  preparing,
  stopping,
};

struct Policy {
  bool has_build = false;
  ExitPolicy on_success = ExitPolicy::wait;
  ExitPolicy on_failure = ExitPolicy::wait;
};

struct State {
  bool wanted = false;
  Demand owed;
  Build build = Build::idle;
  Child child = Child::none;
  bool command_has_exited = false;
  int generation = 0;
  TimePoint spawned;
  Duration backoff = 0s;

  bool is_building() const { return build == Build::running || build == Build::cancelling; }
  bool is_down() const { return child == Child::none && !is_building(); }
  /// Whether there is work that only waits for the files, or for the old child to go.
  bool has_work() const;
  bool waits_for_files() const;
  /// Whether the next thing to happen is that a child goes, to make way for a new one.
  bool is_about_to_stop() const;
  /// Whether a child runs, and may go once a build is done.
  bool builds_for_restart() const;
};

std::vector<Action> step(State& state, const Policy& policy, const Input& input, Calm calm, TimePoint now);

}  // namespace reloader::lifecycle
