#include "supervisor/terminal/capture.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace reloader {
namespace {

constexpr std::size_t kBlock = 65536;
constexpr std::size_t kTailSize = 65536;
/// How long an unfinished line is held before it is taken for a prompt.
constexpr Duration kHold = 100ms;

std::string prefix_for(const Label& label, const Outlet* outlet) {
  if (label.text.empty() || outlet == nullptr) return {};
  return wants_colour(*outlet) ? fmt::format("\x1b[0;{}m{} |\x1b[m ", label.colour, label.text)
                               : label.text + " | ";
}

}  // namespace

Capture::Capture(IOLoop& loop, Outlet* outlet, bool as_terminal, const Label& label, Handlers handlers)
    : outlet_(outlet),
      prefix_(prefix_for(label, outlet)),
      handlers_(std::move(handlers)),
      ends_(as_terminal ? make_pseudo_terminal(handlers_.on_modes ? outlet->fd() : -1) : make_pipe()),
      hold_timer_(loop),
      source_(loop, std::move(ends_.read), kRead, [this](Interest) { on_readable(); }) {
  set_nonblocking(source_.get());
  if (!as_terminal) return;
  modes_ = modes_of(source_.get());
  if (const auto size = own_window_size()) resize(*size);
  if (!handlers_.on_modes) return;
  // With both of these, a change of modes makes the master readable: see ioctl_tty(2).
  int on = 1;
  has_packets_ = ::ioctl(source_.get(), TIOCPKT, &on) == 0;
  look_at_modes();
}

Capture::~Capture() {
  if (outlet_ != nullptr) outlet_->when_drained(this, {});
}

void Capture::on_readable() {
  if (outlet_ == nullptr || !outlet_->is_congested()) {
    read_some();
    return;
  }
  source_.wait_for({});  // The command waits, as it would if it wrote to the outlet itself.
  hold_timer_.cancel();
  outlet_->when_drained(this, [this] {
    source_.wait_for(kRead);
    hold_timer_.call_later(kHold, [this] { pass_on(unfinished_line_.size()); });
  });
}

void Capture::look_at_modes() {
  termios modes = modes_of(source_.get());
  if (has_packets_ && (modes.c_lflag & EXTPROC) == 0) {
    modes.c_lflag |= EXTPROC;
    ::tcsetattr(source_.get(), TCSANOW, &modes);
  }
  modes.c_lflag &= ~tcflag_t{EXTPROC};
  if (!are_same_modes(std::exchange(*modes_, modes), modes) && handlers_.on_modes) handlers_.on_modes(modes);
}

void Capture::drain() {
  // A descendant may still be writing, so stop after more than a pipe can hold.
  for (int count = 0; count < 32 && read_some(); ++count) {
  }
  if (!prefix_.empty() && !unfinished_line_.empty()) unfinished_line_ += '\n';
  pass_on(unfinished_line_.size());
}

void Capture::resize(const winsize& size) {
  if (modes_) ::ioctl(source_.get(), TIOCSWINSZ, &size);
}

void Capture::type(std::string_view keys) {
  write_all(source_.get(), keys);
}

void Capture::leave_packet_mode() {
  int off = 0;
  if (std::exchange(has_packets_, false)) ::ioctl(source_.get(), TIOCPKT, &off);
}

bool Capture::read_some() {
  std::array<char, kBlock> block;
  const ssize_t count = ::read(source_.get(), block.data(), block.size());
  has_ended_ = count == 0 || (count < 0 && errno != EAGAIN);
  if (has_ended_) source_.wait_for({});
  if (count <= 0) return false;

  std::string bytes(block.data() + (has_packets_ ? 1 : 0), block.data() + count);
  if (modes_) {
    // A change is announced ahead of output that was written before it, but that does no harm here.
    look_at_modes();
    undo_line_endings(bytes, *modes_);
  }
  if (bytes.empty()) return true;
  unfinished_line_ += bytes;
  const bool may_hold = !prefix_.empty() && unfinished_line_.size() <= 2 * kBlock;
  pass_on(may_hold ? unfinished_line_.rfind('\n') + 1 : unfinished_line_.size());
  if (!unfinished_line_.empty() && !hold_timer_.is_pending())
    hold_timer_.call_later(kHold, [this] { pass_on(unfinished_line_.size()); });
  handlers_.on_output(bytes);
  return true;
}

void Capture::pass_on(std::size_t length) {
  if (length == 0) return;
  hold_timer_.cancel();
  if (outlet_ != nullptr) outlet_->write(this, prefix_, std::string_view(unfinished_line_).substr(0, length));
  unfinished_line_.erase(0, length);
}

std::optional<winsize> own_window_size() {
  winsize size{};
  const bool has_one =
      ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 || ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0;
  return has_one ? std::optional(size) : std::nullopt;
}

void Tail::append(std::string_view bytes) {
  bytes_ += bytes;
  if (bytes_.size() > 4 * kTailSize) bytes_ = text();
}

std::string Tail::text() const {
  return bytes_.substr(bytes_.size() - std::min(bytes_.size(), kTailSize));
}

}  // namespace reloader
