#include "supervisor/process/job.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "supervisor/process/procfs.hpp"

namespace reloader {

Host::Host(std::optional<Backend> backend, bool detached)
    : is_detached(detached), loop(make_poller(backend)), reaper(loop, {SIGCHLD}, [](const ReceivedSignal&) {
        while (::waitpid(-1, nullptr, WNOHANG) > 0) {
        }
      }) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // Ignored, as a parent may have left it, it would hide exit statuses.
  raise_descriptor_limit();
}

Job::Job(Host& host, const JobSpec& spec, Handlers handlers) : host_(host), handlers_(std::move(handlers)) {
  if (spec.is_held) kept_back_.emplace();
  try {
    start(spec);
  } catch (const std::exception& error) {
    channel_.reset();
    if (kept_back_) return;
    const bool is_transient = dynamic_cast<const std::system_error*>(&error) != nullptr;
    ending_.call_later(0s, [this, is_transient, problem = std::string(error.what())] {
      on_exited({.code = path_.empty() ? 127 : 126, .start_error = problem, .is_transient = is_transient});
      finish();
    });
  }
}

Job::~Job() {
  if (keeper_ <= 0) return;
  kill();
  channel_.reset();
  ::waitpid(keeper_, nullptr, 0);
  host_.terminal.remove_group(keeper_);
}

void Job::start(const JobSpec& spec) {
  keeper::Brief brief;
  Launch& launch = brief.launch;
  launch.argv = spec.command.argv(spec.needs_own_pid);
  launch.environment = spec.environment();
  launch.environment["PWD"] = launch.folder = folder_ = spec.command.folder;
  launch.sockets = spec.sockets;
  program_ = launch.argv.front();
  launch.path = path_ = find_program(program_, folder_, launch.environment).value_or("");
  if (path_.empty()) throw std::runtime_error(explain_exec_error(program_, path_, ENOENT));

  std::vector<Fd> streams = connect_streams(spec, launch);
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "cannot start a process");
  brief.channel = streams.emplace_back(ends[1]).get();
  brief.lock = spec.lock;
  brief.await_go = spec.foreground;
  channel_.emplace(host_.loop, Fd(ends[0]), kRead, [this](Interest) { receive(); });

  keeper_ = checked(::fork(), "cannot start a process");
  if (keeper_ == 0) {
    ::close(ends[0]);
    keeper::run(brief);
  }
  ::setpgid(keeper_, keeper_);  // The keeper does too: neither knows who runs first.
  if (!kept_back_) join_terminal();
  if (spec.foreground) {
    host_.terminal.hand_to(keeper_);
    order({keeper::Order::Kind::go});
  }
}

void Job::join_terminal() {
  host_.terminal.add_group(keeper_, [this] {
    if (const auto size = own_window_size()) resize(*size);
  });
}

void Job::release() {
  join_terminal();
  if (const auto size = own_window_size()) resize(*size);
  for (Capture& capture : captures_) capture.hold(false);
  handle_next_turn(*std::exchange(kept_back_, std::nullopt));
}

void Job::handle_next_turn(std::vector<keeper::Report> reports) {
  channel_->wait_for({});
  ending_.call_later(0s, [this, reports = std::move(reports)] {
    channel_->wait_for(kRead);
    for (const keeper::Report& report : reports) handle(report);
  });
}

/// Returns the command's ends, which must stay open until it has them.
std::vector<Fd> Job::connect_streams(const JobSpec& spec, Launch& launch) {
  using Input = JobSpec::Input;
  std::vector<Fd> streams;
  auto& [input, output, errors] = launch.standard_streams;
  if (spec.input == Input::none)
    input = streams.emplace_back(checked(::open("/dev/null", O_RDONLY | O_CLOEXEC), "cannot open /dev/null"))
                .get();
  if (!spec.capture) return streams;

  const auto capture = [&](Outlet& outlet, bool as_terminal) {
    Capture::Handlers handlers{[this, also = spec.on_output](std::string_view bytes) {
      tail_.append(bytes);
      also(bytes);
      handlers_.on_output(bytes);
    }};
    if (spec.input == Input::shared && as_terminal) {
      handlers.on_modes = [this, at = captures_.size()](const termios& modes) {
        host_.terminal.mirror_modes(keeper_, modes, [this, at](std::string_view keys) {
          std::next(captures_.begin(), static_cast<long>(at))->type(keys);
        });
      };
    }
    Capture& added = captures_.emplace_back(host_.loop, spec.is_silent ? nullptr : &outlet, as_terminal,
                                            *spec.capture, std::move(handlers));
    added.hold(spec.is_held);
    return streams.emplace_back(added.take_writing_end()).get();
  };
  Console& console = host_.console;
  const bool shows_terminal = console.out().is_terminal() || host_.is_detached;
  output = errors = capture(console.out(), shows_terminal);
  if (spec.input == Input::own_terminal) {
    input = shows_terminal ? output : capture(console.out(), true);
    keyboard_ = &captures_.back();
  }
  if (&console.err() != &console.out()) errors = capture(console.err(), console.err().is_terminal());
  return streams;
}

void Job::type(std::string_view keys) {
  if (keyboard_ == nullptr) return;
  // It is no controlling terminal, so the kernel knows of nobody to interrupt.
  const termios modes = modes_of(keyboard_->source());
  if ((modes.c_lflag & ISIG) != 0 &&
      keys.find(static_cast<char>(modes.c_cc[VINTR])) != std::string_view::npos)
    ::kill(-keeper_, SIGINT);
  keyboard_->type(keys);
}

void Job::resize(const winsize& size) {
  for (Capture& each : captures_) each.resize(size);
}

void Job::stop(int signal, Duration patience) {
  if (std::exchange(stopping_, true)) return;
  order({keeper::Order::Kind::stop, signal, patience});
  patience_.call_later(patience, [this] {
    needed_killing_ = true;
    kill();
  });
}

void Job::kill() {
  stopping_ = true;
  order({keeper::Order::Kind::kill});
}

std::vector<pid_t> Job::processes() const {
  return channel_ && !(kept_back_ && stopping_) ? procfs::descendants_of(keeper_) : std::vector<pid_t>();
}

void Job::order(const keeper::Order& message) {
  if (!channel_) return;
  ::send(channel_->get(), &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (stopping_) ::kill(keeper_, SIGCONT);  // A child may have stopped its whole group.
}

void Job::receive() {
  keeper::Report report{};
  const ssize_t size = ::recv(channel_->get(), &report, sizeof report, MSG_DONTWAIT);
  // A keeper that exits with an order unread causes ECONNRESET once, ahead of its last reports.
  if (size < 0) return;
  if (kept_back_) return keep_back(size > 0 ? std::optional(report) : std::nullopt);
  size == 0 ? on_keeper_lost() : handle(report);
}

void Job::keep_back(const std::optional<keeper::Report>& report) {
  using Kind = keeper::Report::Kind;
  if (report && report->kind == Kind::exited) return kill();
  if (report && report->kind != Kind::gone) return kept_back_->push_back(*report);
  if (!report) ::kill(-keeper_, SIGKILL);
  channel_.reset();
  keeper_ = 0;  // The number may be given out again before this job is dropped.
}

void Job::handle(const keeper::Report& report) {
  using Kind = keeper::Report::Kind;
  switch (report.kind) {
    case Kind::launched: return on_launched(report.launch);
    case Kind::exited:
      // The stop that a Ctrl-C leads to comes first, so that this is no crash.
      if (host_.terminal.pass_on_interrupt(keeper_)) return handle_next_turn({report});
      return on_exited(ExitStatus::from_wait_status(report.value));
    case Kind::signalled:
      // One that is being stopped is not worth suspending ourselves for.
      if (stopping_ && (report.value == SIGTTIN || report.value == SIGTTOU) &&
          !host_.terminal.hand_to(keeper_))
        return;
      return host_.terminal.on_group_signal(keeper_, report.value);
    case Kind::spared:
      return handlers_.on_notice(
          fmt::format("leaving {} (pid {}) running: it detached itself", report.name.data(), report.value));
    case Kind::beyond_reach:
      return handlers_.on_notice(fmt::format("cannot stop {} (pid {}): it belongs to another user",
                                             report.name.data(), report.value));
    case Kind::gone: return finish();
  }
}

void Job::on_launched(const LaunchResult& result) {
  using Stage = LaunchResult::Stage;
  const std::string cause = describe_errno(result.error);
  switch (result.stage) {
    case Stage::running: return handlers_.on_started(result.pid);
    case Stage::fork:
      return on_exited(
          {.code = 126, .start_error = "cannot start a process: " + cause, .is_transient = true});
    case Stage::chdir:
      return on_exited({.code = 126, .start_error = fmt::format("cannot enter {}: {}", folder_, cause)});
    case Stage::exec:
      return on_exited({.code = result.error == ENOENT ? 127 : 126,
                        .start_error = explain_exec_error(program_, path_, result.error),
                        .is_transient = result.error == ETXTBSY || result.error == ENOMEM});
  }
}

void Job::on_exited(ExitStatus status) {
  for (Capture& capture : captures_) capture.drain();
  status_ = std::move(status);
  handlers_.on_exited(*status_);
}

void Job::on_keeper_lost() {
  // Someone has killed it. Its group is all that can still be found.
  channel_.reset();
  ::kill(-keeper_, SIGKILL);
  ending_.call_later(50ms, [this] { finish(); });
}

void Job::finish() {
  channel_.reset();
  keyboard_ = nullptr;
  patience_.cancel();
  if (!status_) on_exited({.signal = SIGKILL});
  for (Capture& capture : captures_) {
    capture.drain();
    capture.stop_listening();
  }
  host_.stray_captures.splice(host_.stray_captures.end(), captures_);
  host_.stray_captures.remove_if([](const Capture& capture) { return capture.has_ended(); });
  host_.terminal.remove_group(keeper_);
  Callback(handlers_.on_gone)();
}

}  // namespace reloader
