#include "supervisor/process/keeper.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "loop/base/signal_source.hpp"
#include "supervisor/process/graceful_stop.hpp"
#include "supervisor/process/procfs.hpp"
#include "supervisor/process/spared.hpp"

namespace reloader::keeper {
namespace {

class Keeper {
 public:
  explicit Keeper(Brief brief) : channel_(brief.channel) {
    sigset_t all;
    sigfillset(&all);
    ::sigprocmask(SIG_SETMASK, &all, nullptr);
    ::setpgid(0, 0);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!procfs::has_subreapers())
      brief.launch.environment["RELOADER_KEEPER"] = procfs::mark_of_keeper(::getpid());
    if (brief.await_go) obey();

    const LaunchResult result = launch(brief.launch);
    if (result.stage == LaunchResult::Stage::running) command_ = result.pid;
    report({.kind = Report::Kind::launched, .launch = result});
    procfs::close_descriptors_except({STDERR_FILENO, brief.channel, brief.lock});
    signals_ = open_signal_source({SIGCHLD, SIGINT, SIGHUP, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU});
    procfs::rename_self("keeper");  // So that "pkill -9 reloader" leaves us to clean up.
  }

  void keep() {
    while (!letting_go_ && reap() && (!is_ending() || pursue())) {
      std::array<pollfd, 2> waits{{{signals_.get(), POLLIN, 0}, {deserted_ ? -1 : channel_, POLLIN, 0}}};
      // A process can be handed to us with no signal, when its parent was not our child.
      ::poll(waits.data(), waits.size(),
             is_ending() || (command_ == 0 && !procfs::has_subreapers()) ? 20 : -1);
      relay_signals();
      if (waits[1].revents != 0) obey();
    }
    report({Report::Kind::gone});
  }

 private:
  bool is_ending() const { return stop_signal_ != 0; }

  void report(const Report& message) const { ::send(channel_, &message, sizeof message, MSG_NOSIGNAL); }

  void obey() {
    Order order{};
    deserted_ = ::recv(channel_, &order, sizeof order, 0) <= 0;
    switch (deserted_ ? Order::Kind::kill : order.kind) {
      case Order::Kind::go: break;
      case Order::Kind::stop: return stop(order.signal, order.patience);
      case Order::Kind::kill: return stop(SIGKILL, 0s);
      case Order::Kind::let_go: letting_go_ = true; break;
      case Order::Kind::signal_command:
        if (command_ != 0) ::kill(command_, order.signal);
        break;
    }
  }

  void stop(int signal, Duration patience) {
    if (stop_signal_ == SIGKILL) return;
    stop_signal_ = signal;
    if (signal != SIGKILL)
      graceful_.emplace(signal, patience, [this](pid_t pid) { return leave_alone(pid); });
  }

  /// Signals those that stop() could not reach. False once only spared processes are left.
  bool pursue() {
    bool any_left = false;
    const std::vector<pid_t> children = procfs::children_of(::getpid());
    if (stop_signal_ != SIGKILL) graceful_->go_on(children);
    for (const pid_t child : children) {
      if (leave_alone(child)) continue;
      any_left = true;
      if (stop_signal_ == SIGKILL && ::kill(child, SIGKILL) != 0 &&
          errno == EPERM) {  // Its children will be ours in their turn.
        exempt(child, Report::Kind::beyond_reach);
      }
    }
    return any_left || exempt_.empty() || has_new_children();
  }

  /// A list of children that is read while one of them dies may miss that one's orphans.
  bool has_new_children() const {
    return std::ranges::any_of(procfs::children_of(::getpid()),
                               [this](pid_t child) { return !exempt_.contains(child); });
  }

  bool leave_alone(pid_t pid) {
    if (!exempt_.contains(pid) && pid != command_ && is_spared(pid)) exempt(pid, Report::Kind::spared);
    return exempt_.contains(pid);
  }

  void exempt(pid_t pid, Report::Kind why) {
    exempt_.insert(pid);
    Report message{why, pid};
    procfs::name_of(pid).copy(message.name.data(), message.name.size() - 1);
    report(message);
  }

  /// False if there is no child at all.
  bool reap() {
    int status = 0;
    pid_t pid = 0;
    // Children may end faster than they can be collected, and orders must still be heard.
    for (int count = 0; count < 256 && (pid = ::waitpid(-1, &status, WNOHANG)) > 0; ++count) {
      if (pid != command_) continue;
      command_ = 0;
      relay_signals();  // A Ctrl-C that it died of must be known first.
      report({Report::Kind::exited, status});
    }
    if (pid > 0) ::kill(::getpid(), SIGCHLD);
    return pid >= 0 || (!procfs::has_subreapers() && has_new_children());
  }

  void relay_signals() const {
    while (const auto signal = read_signal(signals_.get())) {
      // Shells and editors raise the job-control signals themselves.
      const bool is_job_control =
          signal->number == SIGTSTP || signal->number == SIGTTIN || signal->number == SIGTTOU;
      const bool is_ours = signal->sender == ::getpid() || signal->sender == ::getppid();
      if (signal->from_kernel || (is_job_control && !is_ours))
        report({Report::Kind::signalled, signal->number});
    }
  }

  int channel_;
  Fd signals_;
  pid_t command_ = 0;
  int stop_signal_ = 0;
  bool deserted_ = false;
  bool letting_go_ = false;
  std::optional<GracefulStop> graceful_;
  std::set<pid_t> exempt_;
};

}  // namespace

void run(const Brief& brief) noexcept {
  Keeper(brief).keep();
  ::_exit(0);
}

}  // namespace reloader::keeper
