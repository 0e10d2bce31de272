#include <sys/event.h>
#include <sys/types.h>

#include "loop/base/signal_source.hpp"

namespace reloader {

Fd open_signal_source(const std::vector<int>& signals) {
  block_signals(signals);
  Fd queue = close_on_exec(checked(::kqueue(), "cannot receive signals"));
  for (const int signal : signals) {
    struct kevent change {};
    EV_SET(&change, signal, EVFILT_SIGNAL, EV_ADD, 0, 0, nullptr);
    checked(::kevent(queue.get(), &change, 1, nullptr, 0, nullptr), "cannot receive signals");
  }
  return queue;
}

std::optional<ReceivedSignal> read_signal(int source) {
  struct kevent event {};
  const timespec at_once{};
  if (::kevent(source, nullptr, 0, &event, 1, &at_once) <= 0) return std::nullopt;
  // The filter only counts the signal, which stays pending until it is taken. It does not name the sender.
  int number = static_cast<int>(event.ident);
  if (is_pending(number)) {
    const sigset_t set = block_signals({number});
    ::sigwait(&set, &number);
  }
  return ReceivedSignal{number, false, 0};
}

}  // namespace reloader
