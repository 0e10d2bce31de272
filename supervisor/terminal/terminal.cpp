#include "supervisor/terminal/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

Fd open_tty() {
  return Fd(::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK));
}

termios modes_of(const Fd& tty) {
  termios modes{};
  ::tcgetattr(tty.get(), &modes);
  return modes;
}

}  // namespace

Terminal::Terminal(IOLoop& loop)
    : loop_(loop),
      tty_(open_tty()),
      // With SIGTTOU blocked we can write, and take the terminal back, while a child is in front.
      signals_(loop, {SIGTSTP, SIGCONT, SIGWINCH, SIGQUIT, SIGTTIN, SIGTTOU},
               [this](int signal) { on_own_signal(signal); }) {}

void Terminal::add_group(pid_t group, Callback on_resize) {
  // A child that blocks SIGTTOU changes modes without asking. If our output is piped, a pager may too.
  if (groups_.empty() && is_in_front() && ::isatty(STDOUT_FILENO) != 0) our_modes_ = modes_of(tty_);
  groups_[group] = std::move(on_resize);
}

void Terminal::remove_group(pid_t group) {
  if (groups_.erase(group) == 0 || !tty_) return;
  if (suspended_ && suspended_->first == group) suspended_.reset();
  const pid_t front = ::tcgetpgrp(tty_.get());
  const bool front_is_dead = front > 0 && ::kill(-front, 0) != 0 && errno == ESRCH;
  if (holder_ == group || front == group || front_is_dead || (groups_.empty() && is_in_front())) take_back();
  if (groups_.empty()) our_modes_.reset();
}

bool Terminal::hand_to(pid_t group) {
  if (!is_in_front()) return false;
  if (!our_modes_) our_modes_ = modes_of(tty_);
  holder_ = group;
  ::tcsetpgrp(tty_.get(), group);
  return true;
}

void Terminal::on_group_signal(pid_t group, int signal) {
  if (signal == SIGINT || signal == SIGHUP) {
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

void Terminal::listen_for_enter(Callback on_enter) {
  on_enter_ = std::move(on_enter);
  if (!on_enter_) {
    input_pause_.cancel();
    input_.reset();
  } else if (!input_ && tty_ && ::isatty(STDIN_FILENO) != 0) {
    if (Fd tty = open_tty()) input_.emplace(loop_, std::move(tty), kRead, [this](Interest) { read_line(); });
  }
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
    suspended_.emplace(holder_, modes_of(tty_));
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

void Terminal::read_line() {
  const std::string typed = ::tcgetpgrp(tty_.get()) == ::getpgrp() ? read_up_to(input_->get(), 4096) : "";
  if (contains(typed, "\n")) return Callback(on_enter_)();
  // What is there is someone else's to read.
  input_->wait_for({});
  input_pause_.call_later(100ms, [this] { input_->wait_for(kRead); });
}

}  // namespace reloader
