#include <sys/event.h>
#include <sys/types.h>

#include <array>
#include <cerrno>
#include <span>

#include "loop/base/fd.hpp"
#include "loop/pollers/poller.hpp"

namespace reloader {
namespace {

class KqueuePoller final : public Poller {
 public:
  void change(int fd, Interest before, Interest after) override {
    // Reading and writing are separate filters.
    if (before.read != after.read) set_filter(fd, EVFILT_READ, after.read);
    if (before.write != after.write) set_filter(fd, EVFILT_WRITE, after.write);
  }

  std::vector<Ready> poll(std::optional<Duration> timeout) override {
    std::array<struct kevent, 64> events;
    const timespec limit = to_timespec(timeout.value_or(0s));
    const int count = ::kevent(queue_.get(), nullptr, 0, events.data(), static_cast<int>(events.size()),
                               timeout ? &limit : nullptr);
    if (count < 0 && errno != EINTR) throw_errno("kevent failed");
    std::vector<Ready> ready;
    for (const struct kevent& event : std::span(events.data(), static_cast<std::size_t>(std::max(count, 0))))
      ready.push_back({static_cast<int>(event.ident), event.filter == EVFILT_READ ? kRead : kWrite});
    return ready;
  }

 private:
  void set_filter(int fd, short filter, bool wanted) {
    struct kevent change {};
    change.ident = static_cast<uintptr_t>(fd);
    change.filter = filter;
    change.flags = wanted ? EV_ADD : EV_DELETE;
    const int result = ::kevent(queue_.get(), &change, 1, nullptr, 0, nullptr);
    if (wanted) checked(result, "cannot wait on a descriptor");
  }

  Fd queue_ = close_on_exec(checked(::kqueue(), "cannot create a kqueue"));
};

}  // namespace

std::unique_ptr<Poller> make_kqueue_poller() {
  return std::make_unique<KqueuePoller>();
}

}  // namespace reloader
