#pragma once

#include <sys/types.h>
#include <termios.h>

#include <map>
#include <optional>

#include "loop/signals.hpp"

namespace reloader {

/// Job control for the process groups that we start, much as a shell does it.
///
/// A group gets the terminal only when it asks, by trying to use it. The other ways fail: in a session of its
/// own a child steals the shell's keystrokes and echoes passphrases; always in front, it hides Ctrl-C from
/// us and stops a pager; in our own group, its `kill 0` kills us.
class Terminal : Immovable {
 public:
  explicit Terminal(IOLoop& loop);

  /// Receives a SIGINT or SIGHUP that went to a group while it had the terminal, but not a Ctrl-C at a
  /// prompt.
  std::function<void(int)> on_interrupt = [](int) {};

  void add_group(pid_t group, Callback on_resize);
  /// Takes the terminal back, in the modes that it had before.
  void remove_group(pid_t group);
  /// Does nothing while we are in the background.
  bool hand_to(pid_t group);
  void on_group_signal(pid_t group, int signal);
  /// The group's command has ended. If a Ctrl-C was waiting to see that, it goes to on_interrupt now.
  bool pass_on_interrupt(pid_t group);
  /// A child that has no more than a pseudo-terminal for its output has set these modes on that. Some
  /// programs, such as less, then also read their keys from it: `type` gets those that nobody asks for.
  void mirror_modes(pid_t group, const termios& modes, std::function<void(std::string_view)> type);

  /// Calls `on_line` for each line that is typed and that no child asks for. Input that is no terminal is
  /// never read.
  void listen_for_lines(std::function<void(std::string_view)> on_line);

 private:
  bool is_in_front() const;
  void on_own_signal(int signal);
  void take_back();
  void suspend(bool whole_job);
  void resume();
  void signal_groups(int signal) const;
  void on_input();
  void take_input();

  IOLoop& loop_;
  Fd tty_;
  std::map<pid_t, Callback> groups_;
  pid_t holder_ = 0;
  std::optional<termios> our_modes_;
  /// The group that had the terminal when we were suspended, and its modes.
  std::optional<std::pair<pid_t, termios>> suspended_;
  std::function<void(std::string_view)> on_line_;
  /// The group whose pseudo-terminal is in raw modes, and how to type on that.
  std::optional<std::pair<pid_t, std::function<void(std::string_view)>>> raw_;
  bool has_passed_keys_ = false;
  std::optional<WatchedFd> input_;
  Timer input_pause_{loop_};
  Timer interrupt_{loop_};
  SignalHandler signals_;
};

}  // namespace reloader
