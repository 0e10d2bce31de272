#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "cli/commands/commands.hpp"
#include "cli/commands/instances.hpp"
#include "cli/output.hpp"
#include "loop/base/signal_source.hpp"
#include "loop/base/text.hpp"
#include "supervisor/terminal/capture.hpp"

namespace reloader {
namespace {

constexpr char kLeaveKey = '\x1d';

/// Keys go on as they are typed. Output is still translated: the service's comes with bare line feeds.
class RawInput : Immovable {
 public:
  RawInput() {
    termios raw = before_;
    ::cfmakeraw(&raw);
    raw.c_oflag = before_.c_oflag;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  }
  ~RawInput() { ::tcsetattr(STDIN_FILENO, TCSANOW, &before_); }

 private:
  termios before_ = modes_of(STDIN_FILENO);
};

control::Answer join_service(const Invocation& invocation) {
  if (::isatty(STDIN_FILENO) == 0)
    throw UsageError("attach needs a terminal; \"reloader logs -f\" only follows the output");
  std::vector<control::Answer> answers = ask_about_service(invocation, control::Verb::attach);
  std::vector<std::string> names;
  for (const control::Answer& answer : answers) {
    for (const control::ServiceReport& report : answer.reports) names.push_back(report.service);
  }
  if (names.size() > 1) throw UsageError("attach needs one service of: " + join(names, ", "));
  if (!answers.front().reports.front().current)
    throw std::runtime_error(names.front() +
                             " has the terminal in which \"reloader run\" was started; type there");
  return std::move(answers.front());
}

/// The signal that has ended it, or 0.
int carry(const control::Answer& service) {
  const Fd signals = open_signal_source({SIGWINCH, SIGTERM, SIGHUP, SIGINT, SIGPIPE});
  const RawInput raw;
  const int connection = service.connection.get();
  const auto send_size = [&] {
    if (const auto size = own_window_size())
      write_all(connection, control::format_frames(control::Frame::Kind::size,
                                                   {reinterpret_cast<const char*>(&*size), sizeof *size}));
  };
  send_size();
  print(service.rest);
  while (true) {
    std::array<pollfd, 3> waits{
        {{connection, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}, {signals.get(), POLLIN, 0}}};
    ::poll(waits.data(), waits.size(), -1);
    if (waits[0].revents != 0) {
      const std::string output = read_some(connection);
      if (output.empty()) return 0;
      print(output);
    }
    if (waits[1].revents != 0) {
      const std::string keys = read_some(STDIN_FILENO);
      write_all(connection,
                control::format_frames(control::Frame::Kind::keys, keys.substr(0, keys.find(kLeaveKey))));
      if (keys.empty() || keys.find(kLeaveKey) != std::string::npos) return 0;
    }
    while (const auto signal = read_signal(signals.get())) {
      if (signal->number != SIGWINCH) return signal->number;
      send_size();
    }
  }
}

}  // namespace

int attach_command(const Invocation& invocation) {
  const control::Answer service = join_service(invocation);
  const std::string& name = service.reports.front().service;
  complain(fmt::format("attached to {}; Ctrl-] leaves it", name));
  const int signal = carry(service);
  write_all(STDERR_FILENO, "\n");
  complain("left " + name);
  return -signal;
}

}  // namespace reloader
