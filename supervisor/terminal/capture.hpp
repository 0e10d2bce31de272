#pragma once

#include <sys/ioctl.h>

#include <string>
#include <string_view>

#include "supervisor/terminal/console.hpp"
#include "supervisor/terminal/pseudo_terminal.hpp"

namespace reloader {

/// How a command's output is marked where several share one screen.
struct Label {
  std::string text;
  int colour = 0;  ///< An ANSI colour code.
};

/// Stands between a command and one of our outlets, so that its output can be read and labelled.
class Capture : Immovable {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_output;
    /// If set, it hears of the modes that the command sets on its terminal.
    std::function<void(const termios&)> on_modes = {};
  };

  /// With no outlet the output is only read.
  Capture(IOLoop& loop, Outlet* outlet, bool as_terminal, const Label& label, Handlers handlers);
  ~Capture();

  /// The end for the command to write to. It can be taken once.
  Fd take_writing_end() { return std::move(ends_.write); }
  /// While it is held nothing is read.
  void hold(bool on) { source_.wait_for(on ? Interest() : kRead); }
  /// Passes on all that has been written so far.
  void drain();
  void resize(const winsize& size);
  /// Only for a terminal. What it has no room for is lost.
  void type(std::string_view keys);
  const std::optional<termios>& modes() const { return modes_; }
  /// From now on it only passes output on.
  void stop_listening() {
    handlers_ = {[](std::string_view) {}};
    leave_packet_mode();
  }
  int source() const { return source_.get(); }
  const Outlet* outlet() const { return outlet_; }
  bool has_ended() const { return has_ended_; }

 private:
  /// False if there was nothing to read.
  bool read_some();
  void pass_on(std::size_t length);

  void on_readable();
  void look_at_modes();
  void leave_packet_mode();

  Outlet* outlet_;
  std::string prefix_;
  Handlers handlers_;
  std::optional<termios> modes_;
  bool has_packets_ = false;
  Pipe ends_;
  std::string unfinished_line_;  ///< The start of a line whose end may follow at once.
  bool has_ended_ = false;
  Timer hold_timer_;
  WatchedFd source_;
};

/// The size of our own terminal, if we have one.
std::optional<winsize> own_window_size();

/// The last 64 KiB of some output, for reports.
class Tail {
 public:
  void append(std::string_view bytes);
  std::string text() const;

 private:
  std::string bytes_;
};

}  // namespace reloader
