#include "supervisor/process/relay.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "supervisor/process/procfs.hpp"

namespace reloader {
namespace {

[[noreturn]] void relay(int source, int destination) {
  ::setsid();
  procfs::close_descriptors_except({source, destination});
  procfs::rename_self("relay");
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  set_nonblocking(source, false);
  std::array<char, 4096> block;
  for (ssize_t count = 0; (count = ::read(source, block.data(), block.size())) > 0;) {
    pollfd room{destination, POLLOUT, 0};
    ::poll(&room, 1, -1);
    write_all(destination,
              {block.data(), static_cast<std::size_t>(count)});  // If nobody reads, it is dropped.
  }
  ::_exit(0);
}

}  // namespace

void leave_relay_for(std::list<Capture>& captures) {
  for (Capture& capture : captures) {
    capture.drain();
    if (!capture.has_ended() && ::fork() == 0)
      relay(capture.source(), capture.outlet() != nullptr ? capture.outlet()->fd() : STDERR_FILENO);
  }
}

}  // namespace reloader
