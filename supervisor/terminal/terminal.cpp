#include "supervisor/terminal/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "loop/base/text.hpp"
#include "supervisor/terminal/pseudo_terminal.hpp"

namespace reloader {
namespace {

Fd open_tty() {
  return Fd(::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK));
}

/// A child that waits for input with poll(2) asks for it as soon as there is any.
constexpr Duration kChildsFirstRefusal = 100ms;
constexpr Duration kTimeToPrompt = 500ms;

}  // namespace

Terminal::Terminal(IOLoop& loop)
    : loop_(loop),
      tty_(open_tty()),
      // With SIGTTOU blocked we can write, and take the terminal back, while a child is in front.
      signals_(loop, {SIGTSTP, SIGCONT, SIGWINCH, SIGQUIT, SIGTTIN, SIGTTOU},
               [this](const ReceivedSignal& signal) { on_own_signal(signal.number); }) {}

void Terminal::add_group(pid_t group, Callback on_resize) {
  // A child that blocks SIGTTOU changes modes without asking. If our output is piped, a pager may too.
  if (groups_.empty() && is_in_front() && ::isatty(STDOUT_FILENO) != 0) our_modes_ = modes_of(tty_.get());
  groups_[group] = std::move(on_resize);
}

void Terminal::remove_group(pid_t group) {
  if (groups_.erase(group) == 0 || !tty_) return;
  if (raw_ && raw_->first == group) raw_.reset();
  if (suspended_ && suspended_->first == group) suspended_.reset();
  const pid_t front = ::tcgetpgrp(tty_.get());
  const bool front_is_dead = front > 0 && ::kill(-front, 0) != 0 && errno == ESRCH;
  if (holder_ == group || front == group || front_is_dead || (groups_.empty() && is_in_front())) take_back();
  if (groups_.empty()) our_modes_.reset();
}

bool Terminal::hand_to(pid_t group) {
  if (!is_in_front()) return false;
  if (!our_modes_) our_modes_ = modes_of(tty_.get());
  holder_ = group;
  ::tcsetpgrp(tty_.get(), group);
  return true;
}

void Terminal::on_group_signal(pid_t group, int signal) {
  if (signal == SIGINT && holder_ == group && !interrupt_.is_pending()) {
    // A debugger drops the line and prompts again, with its line editor in charge.
    interrupt_.call_later(kTimeToPrompt, [this] {
      if (holder_ == 0 || (modes_of(tty_.get()).c_lflag & ICANON) != 0) on_interrupt(SIGINT);
    });
  } else if (signal == SIGINT || signal == SIGHUP) {
    interrupt_.cancel();
    on_interrupt(signal);
  } else if (signal == SIGWINCH) {
    on_own_signal(signal);
  } else if (signal == SIGTSTP) {
    suspend(holder_ != 0);
  } else if (hand_to(group)) {
    ::kill(-group, SIGCONT);
  } else {
    suffer_signal(signal);  // As the bare command would, so that the shell says "Stopped".
  }
}

bool Terminal::pass_on_interrupt(pid_t group) {
  const bool is_waiting = group == holder_ && interrupt_.is_pending();
  if (is_waiting) on_group_signal(group, SIGINT);
  return is_waiting;
}

void Terminal::mirror_modes(pid_t group, const termios& modes, std::function<void(std::string_view)> type) {
  if (!is_in_front()) return;
  if (!our_modes_) our_modes_ = modes_of(tty_.get());
  ::tcsetattr(tty_.get(), TCSANOW, &modes);
  if ((modes.c_lflag & ICANON) != 0) return raw_.reset();
  if (raw_) return;
  raw_.emplace(group, std::move(type));
  has_passed_keys_ = false;
  // Only the group in front can read. One that wants the real terminal will ask for it again.
  holder_ = 0;
  ::tcsetpgrp(tty_.get(), ::getpgrp());
}

void Terminal::listen_for_lines(std::function<void(std::string_view)> on_line) {
  on_line_ = std::move(on_line);
  if (Fd tty = open_tty()) input_.emplace(loop_, std::move(tty), kRead, [this](Interest) { on_input(); });
}

bool Terminal::is_in_front() const {
  return tty_ && (holder_ != 0 || ::tcgetpgrp(tty_.get()) == ::getpgrp());
}

void Terminal::on_own_signal(int signal) {
  if (signal == SIGTSTP) {
    suspend(false);
  } else if (signal == SIGCONT) {
    resume();
  } else if (signal == SIGWINCH || signal == SIGQUIT) {
    for (const auto& [group, on_resize] : groups_) on_resize();
    signal_groups(signal);
  }
}

void Terminal::take_back() {
  holder_ = 0;
  ::tcsetpgrp(tty_.get(), ::getpgrp());
  if (our_modes_) ::tcsetattr(tty_.get(), TCSANOW, &*our_modes_);
}

void Terminal::suspend(bool whole_job) {
  signal_groups(SIGTSTP);
  if (holder_ != 0) {
    suspended_.emplace(holder_, modes_of(tty_.get()));
    take_back();
  }
  if (whole_job) ::kill(0, SIGTSTP);  // What the terminal would have done, had we been in front.
  suffer_signal(SIGTSTP);
  resume();
}

void Terminal::resume() {
  const pid_t front = tty_ ? ::tcgetpgrp(tty_.get()) : 0;
  if (front == ::getpgrp() || (front > 0 && front == ::getsid(0))) holder_ = 0;  // The shell has stepped in.
  if (suspended_ && hand_to(suspended_->first)) {
    ::tcsetattr(tty_.get(), TCSANOW, &suspended_->second);
    suspended_.reset();
  }
  signal_groups(SIGCONT);
}

void Terminal::signal_groups(int signal) const {
  for (const auto& [group, on_resize] : groups_) ::kill(-group, signal);
}

void Terminal::on_input() {
  input_->wait_for({});
  input_pause_.call_later(raw_ && has_passed_keys_ && holder_ == 0 ? 0ms : kChildsFirstRefusal, [this] {
    input_->wait_for(kRead);
    take_input();
  });
}

void Terminal::take_input() {
  const bool takes_lines = ::isatty(STDIN_FILENO) != 0 && (modes_of(tty_.get()).c_lflag & ICANON) != 0;
  if (::tcgetpgrp(tty_.get()) != ::getpgrp() || (!raw_ && !takes_lines)) return;
  const std::string typed = read_up_to(input_->get(), 4096);
  if (raw_) {
    has_passed_keys_ = has_passed_keys_ || !typed.empty();
    return raw_->second(typed);
  }
  for (const std::string_view line : lines_of(typed)) on_line_(trim(line));
}

}  // namespace reloader
