#include "loop/base/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "loop/base/fd.hpp"
#include "loop/base/signal_source.hpp"
#include "loop/base/time.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only some systems declare it.

namespace reloader {
namespace {

constexpr Duration kHelperPatience = 2s;

/// The helper gets no input, no blocked signals, and a process group of its own.
std::optional<pid_t> spawn_helper(std::vector<std::string>& argv, int output, Streams streams) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  ::posix_spawn_file_actions_adddup2(&actions, streams == Streams::output ? STDIN_FILENO : output,
                                     STDERR_FILENO);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  pid_t helper = 0;
  const int error =
      ::posix_spawnp(&helper, argv.front().c_str(), &actions, &attributes, pointers_to(argv).data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? std::optional(helper) : std::nullopt;
}

std::optional<std::string> read_patiently(int fd) {
  std::string text;
  std::array<char, 65536> block;
  for (const TimePoint deadline = Clock::now() + kHelperPatience;
       Clock::now() < deadline && !is_told_to_end();) {
    pollfd waited{fd, POLLIN, 0};
    if (::poll(&waited, 1, 10) <= 0) continue;
    const ssize_t count = ::read(fd, block.data(), block.size());
    if (count <= 0) return text;
    text.append(block.data(), static_cast<std::size_t>(count));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> output_of(std::vector<std::string> argv, Streams streams) {
  Pipe output = make_pipe();
  const std::optional<pid_t> helper = spawn_helper(argv, output.write.get(), streams);
  if (!helper) return std::nullopt;
  output.write.close();
  std::optional<std::string> text = read_patiently(output.read.get());
  ::kill(-*helper, SIGKILL);  // With whatever a wrapper script has started.
  ::waitpid(*helper, nullptr, 0);
  return text;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace reloader
