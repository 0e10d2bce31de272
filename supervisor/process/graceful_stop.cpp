#include "supervisor/process/graceful_stop.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "loop/base/text.hpp"
#include "supervisor/process/procfs.hpp"

namespace reloader {
namespace {

constexpr pid_t kAnyGroup = 0;

bool forwards_signals(pid_t pid) {
  const std::string name = procfs::name_of(pid);
  if (is_one_of(name.substr(0, name.find(' ')), "npm npx pnpm yarn tini dumb-init catatonit docker-init uv"))
    return true;
  // pnpm and yarn may keep the name of their interpreter.
  const std::string line = is_one_of(name, "node MainThread") ? procfs::command_line_of(pid) : "";
  const auto words = split(line, {"\0", 1});
  const auto has_name = [&](std::string_view ending) { return words[1].ends_with(ending); };
  return words.size() > 1 &&
         std::ranges::any_of(split("/pnpm /pnpm.cjs /yarn /yarn.js /npm-cli.js", " "), has_name);
}

}  // namespace

GracefulStop::GracefulStop(int signal, Duration patience, std::function<bool(pid_t)> is_exempt)
    : signal_(signal),
      last_call_(Clock::now() + patience - std::min<Duration>(patience / 2, 1s)),
      is_exempt_(std::move(is_exempt)) {
  std::vector<pid_t> members;
  for (const pid_t child : procfs::children_of(::getpid())) collect(child, ::getpid(), members);
  if (launchers_.empty()) {  // This cannot miss one that is being forked.
    ::kill(0, signal);
    ::kill(0, SIGCONT);
    signalled_.insert(members.begin(), members.end());
  }
  for (const pid_t pid : members) send(pid);
}

void GracefulStop::go_on(const std::vector<pid_t>& children) {
  const bool is_late = Clock::now() >= last_call_;
  std::vector<pid_t> due;
  for (const pid_t child : children) {
    // Of the command's own group, one that is new may be cleaning up.
    const pid_t group = ::getpgid(child);
    const bool is_new_stray =
        group != ::getpid() && !signalled_.contains(child) && !launchers_.contains(child);
    if (is_late || is_new_stray) collect(child, is_late ? kAnyGroup : group, due);
  }
  for (const auto& [launcher, its_children] : launchers_) {
    if (std::ranges::none_of(its_children, procfs::is_alive)) due.push_back(launcher);
  }
  for (const pid_t pid : due) send(pid);
}

void GracefulStop::collect(pid_t pid, pid_t group, std::vector<pid_t>& members) {
  if (is_exempt_(pid)) return;
  const std::vector<pid_t> children = procfs::children_of(pid);
  const bool is_member = group == kAnyGroup ? ::getpgid(pid) != ::getpid() : ::getpgid(pid) == group;
  const bool is_launcher =
      is_member && !children.empty() && !signalled_.contains(pid) && forwards_signals(pid);
  if (is_launcher) launchers_.try_emplace(pid, children);
  if (is_member && !is_launcher) members.push_back(pid);
  for (const pid_t child : children)
    collect(child, is_launcher && group != kAnyGroup ? ::getpgid(child) : group, members);
}

void GracefulStop::send(pid_t pid) {
  if (!signalled_.insert(pid).second) return;
  ::kill(pid, signal_);
  ::kill(pid, SIGCONT);
}

}  // namespace reloader
