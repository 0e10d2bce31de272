#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "loop/base/errors.hpp"

namespace reloader {

/// Owns a file descriptor. Holds none when made from a failed call's -1.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

/// A base for objects whose address is captured by a callback.
struct Immovable {
  Immovable() = default;
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;
};

struct Pipe {
  Fd read;
  Fd write;
};

/// Owns the result of a call that cannot set that flag itself on every system.
Fd close_on_exec(int fd);

/// Both ends block and are close-on-exec.
Pipe make_pipe();

/// A second, close-on-exec descriptor for the same open file, whose flags it shares.
Fd duplicate(int fd);

void set_nonblocking(int fd, bool nonblocking = true);

/// What one read gives. Empty at the end of the file, and on an error.
std::string read_some(int fd);

/// Reads until the end of the file, an error or `limit` bytes.
std::string read_up_to(int fd, std::size_t limit);

/// At most `limit` bytes of a file. Nothing, with errno set, if it cannot be opened.
std::optional<std::string> read_file(const std::string& path, std::size_t limit);

/// Blocks until all is written. False, with errno set, on an error.
bool write_all(int fd, std::string_view bytes);

}  // namespace reloader
