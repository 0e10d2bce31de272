#include "loop/signals.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

namespace reloader {
namespace {

sigset_t set_of(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

Fd open_signalfd(const std::vector<int>& signals) {
  const sigset_t set = set_of(signals);
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
  return Fd(checked(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "cannot receive signals"));
}

std::optional<ReceivedSignal> read_signal(int signalfd) {
  signalfd_siginfo info{};
  if (::read(signalfd, &info, sizeof info) <= 0) return std::nullopt;
  return ReceivedSignal{static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL,
                        static_cast<pid_t>(info.ssi_pid)};
}

SignalHandler::SignalHandler(IOLoop& loop, const std::vector<int>& signals,
                             std::function<void(int)> on_signal)
    : fd_(loop, open_signalfd(signals), kRead, [this, on_signal = std::move(on_signal)](Interest) {
        while (const auto signal = read_signal(fd_.get())) on_signal(signal->number);
      }) {}

void suffer_signal(int signal) {
  const sigset_t set = set_of({signal});
  sigset_t before;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  ::sigprocmask(SIG_UNBLOCK, &set, &before);
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace reloader
