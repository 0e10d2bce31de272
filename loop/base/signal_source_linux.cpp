#include <sys/signalfd.h>
#include <unistd.h>

#include "loop/base/signal_source.hpp"

namespace reloader {

Fd open_signal_source(const std::vector<int>& signals) {
  const sigset_t set = block_signals(signals);
  return Fd(checked(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "cannot receive signals"));
}

std::optional<ReceivedSignal> read_signal(int source) {
  signalfd_siginfo info{};
  if (::read(source, &info, sizeof info) <= 0) return std::nullopt;
  return ReceivedSignal{static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL,
                        static_cast<pid_t>(info.ssi_pid)};
}

}  // namespace reloader
