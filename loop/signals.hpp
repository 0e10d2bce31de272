#pragma once

#include <csignal>
#include <vector>

#include "loop/handles.hpp"

namespace reloader {

/// A non-blocking signalfd for `signals`, which stay blocked from now on.
Fd open_signalfd(const std::vector<int>& signals);

struct ReceivedSignal {
  int number;
  bool from_kernel;  ///< Sent by the terminal, say, rather than by kill().
  pid_t sender;
};

std::optional<ReceivedSignal> read_signal(int signalfd);

/// Delivers signals as loop callbacks.
class SignalHandler {
 public:
  SignalHandler(IOLoop& loop, const std::vector<int>& signals, std::function<void(int)> on_signal);

 private:
  WatchedFd fd_;
};

/// Lets a blocked signal take its default action on this process: end it, or stop it until SIGCONT.
void suffer_signal(int signal);

}  // namespace reloader
