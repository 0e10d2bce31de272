#include <poll.h>
#include <sys/epoll.h>

#include <array>
#include <span>

#include "loop/base/fd.hpp"
#include "loop/pollers/poller.hpp"

namespace reloader {
namespace {

class EpollPoller final : public Poller {
 public:
  void change(int fd, Interest before, Interest after) override {
    if (after == Interest{}) {
      ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
      return;
    }
    epoll_event event{.events = (after.read ? EPOLLIN : 0U) | (after.write ? EPOLLOUT : 0U), .data{.fd = fd}};
    checked(::epoll_ctl(epoll_.get(), before == Interest{} ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, &event),
            "cannot wait on a descriptor");
  }

  std::vector<Ready> poll(std::optional<Duration> timeout) override {
    // epoll_wait counts in whole milliseconds and epoll_pwait2 needs Linux 5.11, so ppoll does the waiting.
    pollfd self{.fd = epoll_.get(), .events = POLLIN, .revents = 0};
    const timespec limit = to_timespec(timeout.value_or(0s));
    if (::ppoll(&self, 1, timeout ? &limit : nullptr, nullptr) <= 0) return {};

    std::array<epoll_event, 64> events;
    const int count = ::epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()), 0);
    std::vector<Ready> ready;
    for (const epoll_event& event : std::span(events.data(), static_cast<std::size_t>(std::max(count, 0)))) {
      const auto has = [&](unsigned bit) { return (event.events & (bit | EPOLLERR | EPOLLHUP)) != 0; };
      ready.push_back({event.data.fd, {.read = has(EPOLLIN), .write = has(EPOLLOUT)}});
    }
    return ready;
  }

 private:
  Fd epoll_{checked(::epoll_create1(EPOLL_CLOEXEC), "cannot create an epoll instance")};
};

}  // namespace

std::unique_ptr<Poller> make_epoll_poller() {
  return std::make_unique<EpollPoller>();
}

}  // namespace reloader
