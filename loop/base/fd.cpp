#include "loop/base/fd.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace reloader {

void Fd::close() {
  if (fd_ < 0) return;
  const int error = errno;  // A caller may be on its way out to report a failure.
  ::close(std::exchange(fd_, -1));
  errno = error;
}

Fd close_on_exec(int fd) {
  if (fd >= 0) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  return Fd(fd);
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(::pipe(ends.data()), "cannot make a pipe");
  return {close_on_exec(ends[0]), close_on_exec(ends[1])};
}

Fd duplicate(int fd) {
  return Fd(checked(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot duplicate a descriptor"));
}

void set_nonblocking(int fd, bool nonblocking) {
  const int flags = ::fcntl(fd, F_GETFL);
  ::fcntl(fd, F_SETFL, nonblocking ? flags | O_NONBLOCK : flags & ~O_NONBLOCK);
}

std::string read_some(int fd) {
  std::array<char, 65536> block;
  return {block.data(),
          static_cast<std::size_t>(std::max<ssize_t>(::read(fd, block.data(), block.size()), 0))};
}

std::string read_up_to(int fd, std::size_t limit) {
  std::string bytes;
  std::array<char, 16384> block;
  while (bytes.size() < limit) {
    const ssize_t count = ::read(fd, block.data(), std::min(block.size(), limit - bytes.size()));
    if (count <= 0) break;
    bytes.append(block.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  return read_up_to(file.get(), limit);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace reloader
