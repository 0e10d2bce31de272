#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "loop/base/time.hpp"

namespace reloader {

/// What a descriptor is waited for, or ready for. After an error or a hang-up it is ready, and the call
/// fails.
struct Interest {
  bool read = false;
  bool write = false;
  bool operator==(const Interest&) const = default;
};

inline constexpr Interest kRead{.read = true};
inline constexpr Interest kWrite{.write = true};

/// The loop's only way to wait and to tell the time, so that a test can replace both.
class Poller {
 public:
  struct Ready {
    int fd;
    Interest events;
  };

  virtual ~Poller() = default;

  /// Sets what `fd` is waited for. Level-triggered; an empty interest forgets the descriptor.
  virtual void change(int fd, Interest before, Interest after) = 0;

  /// Waits for a ready descriptor, or for `timeout` if there is one. May return early.
  virtual std::vector<Ready> poll(std::optional<Duration> timeout) = 0;

  virtual TimePoint now() const { return Clock::now(); }
};

enum class Backend { epoll, select };

std::unique_ptr<Poller> make_epoll_poller();
std::unique_ptr<Poller> make_select_poller();

/// The `preferred` back end, or select where the kernel refuses epoll.
std::unique_ptr<Poller> make_poller(Backend preferred = Backend::epoll);

}  // namespace reloader
