#include "loop/pollers/poller.hpp"

#include <algorithm>
#include <array>
#include <system_error>

namespace reloader {
namespace {

struct Built {
  Backend backend;
  std::unique_ptr<Poller> (*make)();
};

constexpr std::array kBuilt{
#ifdef RELOADER_HAS_EPOLL
    Built{Backend::epoll, make_epoll_poller},
#endif
#ifdef RELOADER_HAS_KQUEUE
    Built{Backend::kqueue, make_kqueue_poller},
#endif
    Built{Backend::select, make_select_poller},
};

}  // namespace

std::vector<Backend> built_backends() {
  std::vector<Backend> backends(kBuilt.size());
  std::ranges::transform(kBuilt, backends.begin(), &Built::backend);
  return backends;
}

std::string_view name_of(Backend backend) {
  constexpr std::array<std::string_view, 3> kNames{"epoll", "kqueue", "select"};
  return kNames.at(static_cast<std::size_t>(backend));
}

std::unique_ptr<Poller> make_poller(std::optional<Backend> preferred) {
  auto candidates = kBuilt;
  std::stable_partition(candidates.begin(), candidates.end(),
                        [&](const Built& built) { return built.backend == preferred; });
  for (const Built& built : candidates) {
    try {
      return built.make();
    } catch (const std::system_error&) {  // A sandbox may forbid it. Select, which comes last, cannot fail.
      continue;
    }
  }
  return nullptr;
}

}  // namespace reloader
