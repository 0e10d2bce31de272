#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "supervisor/process/exit_status.hpp"
#include "supervisor/settings.hpp"

namespace reloader {

/// How a service stands.
struct Status {
  enum class Phase { waiting, building, starting, ready, restarting, exited, failed, stopping, stopped };
  /// The answer to "is the latest code running?"
  enum class Outlook {
    pending,
    ready,
    outdated,  ///< Old code serves, and nothing is under way to replace it.
    failed,
  };

  std::string service;
  Phase phase = Phase::waiting;
  Outlook outlook = Outlook::pending;
  bool is_checking = false;  ///< `reloader wait` has asked, and some files are still being looked at.
  int generation = 0;
  std::optional<pid_t> pid;
  std::optional<Address> address;  ///< Where a child that has been ready still listens.
  std::string cause;               ///< Of the last restart.
  std::string result;              ///< Of the last restart; the trouble, if there is any.
  std::string output;              ///< Of what failed, where it was captured.
  bool operator==(const Status&) const = default;
};

/// What services tell the world. The log, smoke, the control socket and the proxy all follow this one stream.
namespace event {

/// Reloader is about to act on `cause`.
struct Changed {
  enum class Action { restart, build, signal, refresh };
  std::string cause;
  std::vector<std::string> paths;
  Action action;
};
struct BuildStarted {
  std::string command;
  bool is_first;
};
struct BuildCancelled {};
struct BuildFinished {
  ExitStatus status;
  std::string step;  ///< What has run last: "the build", or a rule's command.
  Duration elapsed;
  bool old_code_runs;
};
struct Kept {};
struct Warmth {
  bool is_warm;
  std::string detail;  ///< What the standby was parked before, if anything; or why the start is cold.
};
struct Started {
  pid_t pid;
  std::string command;
  bool ready_expected;                ///< An earlier generation has been ready.
  std::vector<std::string> assets;    ///< The stylesheets and images that have changed, if nothing else has.
  std::optional<Warmth> warmth = {};  ///< Only for a restart with --warm.
};
struct Ready {
  std::optional<Address> address;
  bool is_http;  ///< For all that is known.
  Duration elapsed;
  bool is_task = false;
};
struct NotReady {
  std::string problem;
  bool matters;  ///< The user has said how readiness shows, or something depends on it.
};
/// The child has ended by itself.
struct Exited {
  ExitStatus status;
  ExitPolicy next;
  Duration delay;
  bool never_ran;  ///< The command could not be run at the first start, and no build is there to mend that.
  std::optional<Duration> task_time;  ///< Only of a task.
};
/// What a child, build or hook has printed. The bytes last only as long as the event is being observed.
struct Output {
  std::string_view bytes;
};
/// The child that was told to stop is gone, with all its descendants.
struct Stopped {
  ExitStatus status;
  bool killed;
};
struct Refreshed {
  std::vector<std::string> assets;  ///< As for Started. With none, whole pages are reloaded.
};
struct Notice {
  enum class Level { detail, info, warning, error };
  Level level;
  std::string text;
};

}  // namespace event

struct Event {
  std::string service;  ///< Empty for a lone command, and for reloader's own notices.
  int generation;
  std::variant<event::Changed, event::BuildStarted, event::BuildCancelled, event::BuildFinished, event::Kept,
               event::Started, event::Ready, event::NotReady, event::Exited, event::Stopped, event::Refreshed,
               event::Notice, event::Output, Status>
      what;
};

using Observer = std::function<void(const Event&)>;
using Notifier = std::function<void(event::Notice::Level, const std::string&)>;

/// "132 ms", "2.5 s".
std::string format_duration(Duration duration);

std::string_view name_of(Status::Phase phase);

}  // namespace reloader
