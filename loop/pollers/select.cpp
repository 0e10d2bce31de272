#include <sys/select.h>

#include <cerrno>
#include <map>
#include <stdexcept>

#include "loop/base/fd.hpp"
#include "loop/pollers/poller.hpp"

namespace reloader {
namespace {

class SelectPoller final : public Poller {
 public:
  void change(int fd, Interest /*before*/, Interest after) override {
    if (after == Interest{}) {
      interests_.erase(fd);
    } else if (fd >= FD_SETSIZE) {
      throw std::runtime_error("select cannot wait on descriptor " + std::to_string(fd) +
                               "; use --loop epoll");
    } else {
      interests_[fd] = after;
    }
  }

  std::vector<Ready> poll(std::optional<Duration> timeout) override {
    fd_set readable{};
    fd_set writable{};
    for (const auto& [fd, interest] : interests_) {
      if (interest.read) FD_SET(fd, &readable);
      if (interest.write) FD_SET(fd, &writable);
    }
    const int end = interests_.empty() ? 0 : interests_.rbegin()->first + 1;
    const timespec limit = to_timespec(timeout.value_or(0s));
    if (::pselect(end, &readable, &writable, nullptr, timeout ? &limit : nullptr, nullptr) < 0) {
      if (errno != EINTR) throw_errno("select failed");
      return {};
    }
    std::vector<Ready> ready;
    for (const auto& [fd, interest] : interests_) {
      const Interest events{.read = FD_ISSET(fd, &readable) != 0, .write = FD_ISSET(fd, &writable) != 0};
      if (events != Interest{}) ready.push_back({fd, events});
    }
    return ready;
  }

 private:
  std::map<int, Interest> interests_;
};

}  // namespace

std::unique_ptr<Poller> make_select_poller() {
  return std::make_unique<SelectPoller>();
}

}  // namespace reloader
