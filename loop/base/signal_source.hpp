#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <vector>

#include "loop/base/fd.hpp"

namespace reloader {

struct ReceivedSignal {
  int number;
  bool from_kernel;  ///< Sent by the terminal, say, rather than by kill().
  pid_t sender;
};

/// A descriptor that is readable while one of `signals` is waiting. They stay blocked from now on.
Fd open_signal_source(const std::vector<int>& signals);
/// Never blocks.
std::optional<ReceivedSignal> read_signal(int source);

/// Returns them as a set.
sigset_t block_signals(const std::vector<int>& signals);
bool is_pending(int signal);
/// For code that blocks the loop: whether someone is waiting for this process to end.
bool is_told_to_end();

/// Lets a blocked signal take its default action on this process: end it, or stop it until SIGCONT.
void suffer_signal(int signal);

}  // namespace reloader
