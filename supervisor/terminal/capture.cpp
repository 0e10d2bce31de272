#include "supervisor/terminal/capture.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

namespace reloader {
namespace {

constexpr std::size_t kBlock = 65536;
constexpr std::size_t kTailSize = 65536;
/// How long an unfinished line is held before it is taken for a prompt.
constexpr Duration kHold = 100ms;

Pipe make_pseudo_terminal() {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Fd master(checked(::posix_openpt(flags), "cannot open a pseudo-terminal"));
  ::unlockpt(master.get());
  Fd slave(checked(::ioctl(master.get(), TIOCGPTPEER, flags), "cannot open a pseudo-terminal"));
  termios modes{};
  ::tcgetattr(slave.get(), &modes);
  modes.c_oflag &= ~tcflag_t{ONLCR};  // The real terminal will add the carriage returns.
  ::tcsetattr(slave.get(), TCSANOW, &modes);
  return {std::move(master), std::move(slave)};
}

std::string prefix_for(const Label& label, const Outlet& outlet) {
  if (label.text.empty()) return {};
  return wants_colour(outlet) ? fmt::format("\x1b[0;{}m{} |\x1b[m ", label.colour, label.text)
                              : label.text + " | ";
}

}  // namespace

Capture::Capture(IOLoop& loop, Outlet& outlet, const Label& label,
                 std::function<void(std::string_view)> on_output)
    : outlet_(outlet),
      prefix_(prefix_for(label, outlet)),
      on_output_(std::move(on_output)),
      ends_(outlet.is_terminal() ? make_pseudo_terminal() : make_pipe()),
      hold_timer_(loop),
      source_(loop, std::move(ends_.read), kRead, [this](Interest) {
        if (!outlet_.is_congested()) {
          read_some();
          return;
        }
        source_.wait_for({});  // The command waits, as it would if it wrote to the outlet itself.
        hold_timer_.cancel();
        outlet_.when_drained(this, [this] {
          source_.wait_for(kRead);
          hold_timer_.call_later(kHold, [this] { pass_on(held_.size()); });
        });
      }) {
  set_nonblocking(source_.get());
  copy_window_size();
}

Capture::~Capture() {
  outlet_.when_drained(this, {});
}

void Capture::drain() {
  // A descendant may still be writing, so stop after more than a pipe can hold.
  for (int count = 0; count < 32 && read_some(); ++count) {
  }
  if (!prefix_.empty() && !held_.empty()) held_ += '\n';
  pass_on(held_.size());
}

void Capture::copy_window_size() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 || ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) {
    ::ioctl(source_.get(), TIOCSWINSZ, &size);
  }
}

bool Capture::read_some() {
  std::array<char, kBlock> block;
  const ssize_t count = ::read(source_.get(), block.data(), block.size());
  has_ended_ = count == 0 || (count < 0 && errno != EAGAIN);
  if (has_ended_) source_.wait_for({});
  if (count <= 0) return false;

  const std::string_view bytes(block.data(), static_cast<std::size_t>(count));
  held_ += bytes;
  const bool may_hold = !prefix_.empty() && held_.size() <= 2 * kBlock;
  pass_on(may_hold ? held_.rfind('\n') + 1 : held_.size());
  if (!held_.empty() && !hold_timer_.is_pending())
    hold_timer_.call_later(kHold, [this] { pass_on(held_.size()); });
  on_output_(bytes);
  return true;
}

void Capture::pass_on(std::size_t length) {
  if (length == 0) return;
  hold_timer_.cancel();
  outlet_.write(this, prefix_, std::string_view(held_).substr(0, length));
  held_.erase(0, length);
}

void Tail::append(std::string_view bytes) {
  bytes_ += bytes;
  if (bytes_.size() > 4 * kTailSize) bytes_ = text();
}

std::string Tail::text() const {
  return bytes_.substr(bytes_.size() - std::min(bytes_.size(), kTailSize));
}

}  // namespace reloader
