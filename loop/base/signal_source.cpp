#include "loop/base/signal_source.hpp"

namespace reloader {

sigset_t block_signals(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
  return set;
}

bool is_pending(int signal) {
  sigset_t pending;
  ::sigpending(&pending);
  return sigismember(&pending, signal) == 1;
}

void suffer_signal(int signal) {
  sigset_t before;
  ::sigprocmask(SIG_BLOCK, nullptr, &before);
  const sigset_t set = block_signals({signal});
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  ::sigprocmask(SIG_UNBLOCK, &set, nullptr);
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
}

bool is_told_to_end() {
  return is_pending(SIGINT) || is_pending(SIGTERM) || is_pending(SIGHUP);
}

}  // namespace reloader
