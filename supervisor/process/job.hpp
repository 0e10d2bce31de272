#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/process/command.hpp"
#include "supervisor/process/exit_status.hpp"
#include "supervisor/process/keeper.hpp"
#include "supervisor/terminal/capture.hpp"
#include "supervisor/terminal/terminal.hpp"

namespace reloader {

/// What this process has one of, and all its jobs share.
struct Host : Immovable {
  Host(std::optional<Backend> backend, bool detached);

  const bool is_detached;  ///< Nobody sees our own streams.
  IOLoop loop;
  Console console{loop};
  Terminal terminal{loop};
  /// Collects keepers and, where we are PID 1, orphans.
  SignalHandler reaper;
  /// Those that a daemon still writes to after its job has ended. Closing them would kill it.
  std::list<Capture> stray_captures;
};

struct JobSpec {
  enum class Input {
    none,
    shared,        ///< Our own standard input.
    own_terminal,  ///< One that stays open, and that `reloader attach` can type on.
  };

  Command command;
  /// May throw; the job then fails to start, with that message.
  std::function<Environment()> environment;
  std::vector<int> sockets = {};
  int lock = -1;
  Input input = Input::none;
  bool is_silent = false;  ///< What is captured is not passed on.
  bool is_held = false;    ///< Nothing is heard or seen of it until its release.
  bool foreground = false;
  bool needs_own_pid = false;  ///< The program must not be a shell's child.
  std::optional<Label> capture = {};
  std::function<void(std::string_view)> on_output = [](std::string_view) {};
};

/// One command and all its descendants, under a keeper. Destroying it kills them.
class Job : Immovable {
 public:
  /// Each is called from the loop. Only on_gone, which always comes last, may destroy the job.
  struct Handlers {
    std::function<void(pid_t)> on_started = [](pid_t) {};
    std::function<void(const ExitStatus&)> on_exited = [](const ExitStatus&) {};
    std::function<void(std::string_view)> on_output = [](std::string_view) {};
    std::function<void(const std::string&)> on_notice = [](const std::string&) {};
    Callback on_gone;
  };

  Job(Host& host, const JobSpec& spec, Handlers handlers);
  ~Job();

  /// Sends `signal` to every process, and SIGKILL to those that outlast `patience`.
  void stop(int signal, Duration patience);
  void kill();
  void signal_command(int signal) { order({keeper::Order::Kind::signal_command, signal}); }
  /// Ends the job, and leaves running whatever still does.
  void let_go() { order({keeper::Order::Kind::let_go}); }

  /// Ends the hold. Only for a job that still has processes.
  void release();

  bool has_own_terminal() const { return keyboard_ != nullptr; }
  /// Both are for a job with its own terminal.
  void type(std::string_view keys);
  void resize(const winsize& size);

  /// Whether stop() ran out of patience.
  bool needed_killing() const { return needed_killing_; }
  /// How the command itself ended, once it has.
  const std::optional<ExitStatus>& status() const { return status_; }
  std::vector<pid_t> processes() const;
  /// 0 if it could not be started.
  pid_t keeper() const { return keeper_; }
  /// The last of the output, if it is captured.
  std::string output() const { return tail_.text(); }

 private:
  void start(const JobSpec& spec);
  std::vector<Fd> connect_streams(const JobSpec& spec, Launch& launch);
  void order(const keeper::Order& message);
  void join_terminal();
  void receive();
  void keep_back(const std::optional<keeper::Report>& report);
  void handle(const keeper::Report& report);
  void handle_next_turn(std::vector<keeper::Report> reports);
  void on_launched(const LaunchResult& result);
  void on_exited(ExitStatus status);
  void on_keeper_lost();
  void finish();

  Host& host_;
  Handlers handlers_;
  std::string program_;
  std::string path_;
  std::string folder_;
  pid_t keeper_ = 0;
  std::optional<WatchedFd> channel_;
  std::list<Capture> captures_;
  Capture* keyboard_ = nullptr;
  Tail tail_;
  std::optional<ExitStatus> status_;
  std::optional<std::vector<keeper::Report>> kept_back_;
  bool stopping_ = false;
  bool needed_killing_ = false;
  Timer patience_{host_.loop};
  Timer ending_{host_.loop};
};

}  // namespace reloader
