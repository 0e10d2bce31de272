#pragma once

#include <string>
#include <string_view>

#include "supervisor/terminal/console.hpp"

namespace reloader {

/// How a command's output is marked where several share one screen.
struct Label {
  std::string text;
  int colour = 0;  ///< An ANSI colour code.
};

/// Stands between a command and one of our outlets, so that its output can be read and labelled. If the
/// outlet is a terminal, the command gets one too.
class Capture : Immovable {
 public:
  Capture(IOLoop& loop, Outlet& outlet, const Label& label, std::function<void(std::string_view)> on_output);
  ~Capture();

  /// The end for the command to write to. It can be taken once.
  Fd take_writing_end() { return std::move(ends_.write); }
  /// Passes on all that has been written so far.
  void drain();
  void copy_window_size();
  /// From now on it only passes output on.
  void stop_listening() {
    on_output_ = [](std::string_view) {};
  }
  bool has_ended() const { return has_ended_; }

 private:
  /// False if there was nothing to read.
  bool read_some();
  void pass_on(std::size_t length);

  Outlet& outlet_;
  std::string prefix_;
  std::function<void(std::string_view)> on_output_;
  Pipe ends_;
  std::string held_;  ///< The start of a line whose end may follow at once.
  bool has_ended_ = false;
  Timer hold_timer_;
  WatchedFd source_;
};

/// The last 64 KiB of some output, for reports.
class Tail {
 public:
  void append(std::string_view bytes);
  std::string text() const;

 private:
  std::string bytes_;
};

}  // namespace reloader
