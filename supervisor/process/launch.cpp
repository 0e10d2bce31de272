#include "supervisor/process/launch.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>

#include "loop/base/fd.hpp"
#include "loop/base/subprocess.hpp"

namespace reloader {
namespace {

constexpr int kFirstSocket = 3;
constexpr std::string_view kListenPid = "LISTEN_PID=";

const rlimit& original_descriptor_limit() {
  static const rlimit original = [] {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return limit;
  }();
  return original;
}

void reset_signals() {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (signal != SIGHUP) std::signal(signal, SIG_DFL);  // nohup is meant for the child too.
  }
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

/// Everything that needs memory is made ready beforehand, because the child borrows ours until it execs.
class PreparedLaunch {
 public:
  explicit PreparedLaunch(const Launch& what) : what_(what), arguments_(what.argv) {
    for (const auto& [name, value] : what.environment)
      variables_.push_back(std::string(name).append("=").append(value));
    if (!what.sockets.empty()) {
      variables_.push_back("LISTEN_FDS=" + std::to_string(what.sockets.size()));
      variables_.push_back(std::string(kListenPid) + std::string(12, '\0'));
    }
    // Out of the way first, since a socket's present number may be another's destination.
    const int past_the_last = kFirstSocket + static_cast<int>(what.sockets.size());
    for (const int socket : what.sockets)
      sockets_.emplace_back(::fcntl(socket, F_DUPFD_CLOEXEC, past_the_last));
    argv_ = pointers_to(arguments_);
    envp_ = pointers_to(variables_);
  }

  /// Returns only on failure, with errno set.
  LaunchResult::Stage become_program() {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::chdir(what_.folder.c_str()) != 0) return LaunchResult::Stage::chdir;
    int fd = 0;
    for (const int stream : what_.standard_streams) ::dup2(stream, fd++);
    for (const Fd& socket : sockets_) ::dup2(socket.get(), fd++);
    if (!sockets_.empty()) {
      std::string& variable = variables_.back();
      std::to_chars(variable.data() + kListenPid.size(), variable.data() + variable.size(), ::getpid());
    }
    ::setrlimit(RLIMIT_NOFILE, &descriptor_limit_);
    reset_signals();
    ::execvpe(what_.path.c_str(), argv_.data(), envp_.data());
    return LaunchResult::Stage::exec;
  }

 private:
  const Launch& what_;
  std::vector<std::string> arguments_;
  std::vector<std::string> variables_;
  std::vector<Fd> sockets_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
  rlimit descriptor_limit_ = original_descriptor_limit();
};

}  // namespace

LaunchResult launch(const Launch& what) {
  PreparedLaunch prepared(what);
  // vfork spares a second copy of our page tables, and lets the child leave its error right here.
  // posix_spawn could not tell the child its own pid.
  volatile LaunchResult::Stage stage = LaunchResult::Stage::running;
  volatile int error = 0;
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  const pid_t pid = ::vfork();
  if (pid == 0) {
    stage = prepared.become_program();
    error = errno;
    ::_exit(127);
  }
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  if (pid < 0) return {LaunchResult::Stage::fork, errno};
  return {stage, error, pid};
}

void raise_descriptor_limit() {
  const rlim_t most = original_descriptor_limit().rlim_max;
  const rlimit raised{most, most};
  ::setrlimit(RLIMIT_NOFILE, &raised);
}

}  // namespace reloader
