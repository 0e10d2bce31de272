#pragma once

#include <array>

#include "loop/base/time.hpp"
#include "supervisor/process/launch.hpp"

/// The keeper: a small process between reloader and one command. As a subreaper it outlives all the
/// command's descendants, daemonised ones too, and it kills them if reloader disappears. Neither
/// PDEATHSIG nor a process group can do that, since both miss grandchildren. It leads the process group
/// that the command runs in, so it also hears what the terminal says to that group.
namespace reloader::keeper {

/// From reloader to the keeper.
struct Order {
  enum class Kind {
    go,              ///< The terminal has been handed over.
    stop,            ///< See GracefulStop.
    kill,            ///< SIGKILL, until none is left.
    signal_command,  ///< Send `signal` to the command alone.
    let_go,          ///< Leave what is still running alone.
  };
  Kind kind;
  int signal = 0;
  Duration patience = 0s;  ///< Of a stop: SIGKILL will follow it.
};

/// From the keeper to reloader.
struct Report {
  enum class Kind {
    launched,      ///< See `launch`.
    exited,        ///< The command has, with the wait status in `value`.
    signalled,     ///< The terminal has sent the group the signal in `value`.
    spared,        ///< The process `value`, called `name`, stays.
    beyond_reach,  ///< The process `value`, called `name`, is another user's.
    gone,          ///< No descendant is left. Always the last.
  };
  Kind kind;
  int value = 0;
  LaunchResult launch = {};
  std::array<char, 16> name = {};
};

struct Brief {
  Launch launch;
  int channel = -1;  ///< A SOCK_SEQPACKET socket for orders and reports.
  int lock = -1;     ///< Kept open for as long as any descendant lives.
  bool await_go = false;
};

/// Turns a freshly forked process into a keeper.
[[noreturn]] void run(const Brief& brief) noexcept;

}  // namespace reloader::keeper
