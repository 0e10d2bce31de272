#include "supervisor/terminal/console.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

constexpr std::size_t kCongested = std::size_t{256} << 10;
constexpr std::size_t kFull = std::size_t{8} << 20;

struct stat status_of(int fd) {
  struct stat status {};
  ::fstat(fd, &status);
  return status;
}

/// O_NONBLOCK on the stream itself would reach the children and the shell, who share it. A pipe or a
/// terminal that is opened again has flags of its own.
Fd open_privately(int fd) {
  if (S_ISFIFO(status_of(fd).st_mode) || ::isatty(fd) != 0) {
    const std::string path = "/proc/self/fd/" + std::to_string(fd);
    if (Fd own(::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)); own) return own;
  }
  return duplicate(fd);
}

}  // namespace

Outlet::Outlet(IOLoop& loop, int fd)
    : is_terminal_(::isatty(fd) != 0),
      is_socket_(S_ISSOCK(status_of(fd).st_mode)),
      fd_(loop, open_privately(fd), {}, [this](Interest) { flush(); }) {}

void Outlet::write(const void* author, std::string_view prefix, std::string_view text) {
  if (text.empty() || queue_.size() > kFull) return;
  const bool was_drained = queue_.empty();
  if (open_line_ != nullptr && open_line_ != author) queue_ += '\n';
  bool at_line_start = open_line_ != author;
  open_line_ = text.ends_with('\n') ? nullptr : author;
  for (; !text.empty(); at_line_start = true) {
    const std::size_t length = prefix.empty() ? text.size() : std::min(text.find('\n'), text.size() - 1) + 1;
    if (at_line_start) queue_ += prefix;
    queue_ += text.substr(0, length);
    text.remove_prefix(length);
  }
  if (was_drained) flush();
}

bool Outlet::is_congested() const {
  return queue_.size() > kCongested;
}

void Outlet::when_drained(const void* author, Callback resume) {
  waiting_.erase(author);
  if (resume) waiting_.emplace(author, std::move(resume));
}

void Outlet::flush() {
  const ssize_t count = is_socket_ ? ::send(fd_.get(), queue_.data(), queue_.size(), MSG_DONTWAIT)
                                   : ::write(fd_.get(), queue_.data(), queue_.size());
  if (count > 0) {
    queue_.erase(0, static_cast<std::size_t>(count));
    if (!queue_.empty() && S_ISREG(status_of(fd_.get()).st_mode)) queue_.clear();  // The disk is full.
  } else if (errno != EAGAIN) {
    queue_.clear();  // Nobody reads any more. Supervision goes on.
  }
  fd_.wait_for({.write = !queue_.empty()});
  if (!queue_.empty()) return;
  for (const auto& [author, resume] : std::exchange(waiting_, {})) resume();
}

Console::Console(IOLoop& loop) : out_(loop, STDOUT_FILENO) {
  const struct stat out = status_of(STDOUT_FILENO);
  const struct stat err = status_of(STDERR_FILENO);
  if (out.st_dev != err.st_dev || out.st_ino != err.st_ino) err_.emplace(loop, STDERR_FILENO);
}

bool wants_colour(const Outlet& outlet) {
  return outlet.is_terminal() && !environment_value("NO_COLOR") && environment_value("TERM") != "dumb";
}

}  // namespace reloader
