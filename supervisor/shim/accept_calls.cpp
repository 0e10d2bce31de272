// The calls of libc that take a connection.

#include "supervisor/shim/standby_hooks.hpp"
#include "supervisor/shim/wrap.hpp"

namespace reloader::shim {
namespace {

template <typename Call>
int take_connection(Call call) {
  before_effect("accept");
  const int fd = call();
  if (fd >= 0) note_accept();
  return fd;
}

}  // namespace

// clang-format off
WRAP(int, accept, (int fd, void* address, void* length), return take_connection([&] { return real(fd, address, length); }))
WRAP(int, accept4, (int fd, void* address, void* length, int flags), return take_connection([&] { return real(fd, address, length, flags); }))
// clang-format on

}  // namespace reloader::shim
