#include "loop/pollers/poller.hpp"

#include <system_error>

namespace reloader {

std::unique_ptr<Poller> make_poller(Backend preferred) {
  if (preferred == Backend::select) return make_select_poller();
  try {
    return make_epoll_poller();
  } catch (const std::system_error&) {
    return make_select_poller();
  }
}

}  // namespace reloader
