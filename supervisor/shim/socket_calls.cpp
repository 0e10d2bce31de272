// The calls of libc that reach other processes.

#include "supervisor/shim/wrap.hpp"

namespace reloader::shim {
namespace {

int accepted(int fd) {
  if (fd >= 0) note_accept();
  return fd;
}

}  // namespace

// clang-format off
WRAP(int, accept, (int fd, void* address, void* length), return accepted(real(fd, address, length)))
WRAP(int, accept4, (int fd, void* address, void* length, int flags), return accepted(real(fd, address, length, flags)))
// clang-format on

}  // namespace reloader::shim
