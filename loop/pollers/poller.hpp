#pragma once

#include <memory>
#include <optional>
#include <string_view>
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

enum class Backend { epoll, kqueue, select };

/// The names of the back ends that this build has, the best first.
inline constexpr std::string_view kBackendNames = RELOADER_BACKENDS;

/// Those back ends, in the same order.
std::vector<Backend> built_backends();
std::string_view name_of(Backend backend);

/// The `preferred` back end; or, if there is none or the kernel refuses it, the best that works.
std::unique_ptr<Poller> make_poller(std::optional<Backend> preferred = std::nullopt);

// The build chooses which of these exist.
std::unique_ptr<Poller> make_epoll_poller();
std::unique_ptr<Poller> make_kqueue_poller();
std::unique_ptr<Poller> make_select_poller();

}  // namespace reloader
