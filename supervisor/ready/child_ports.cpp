#include "supervisor/ready/child_ports.hpp"

#include <algorithm>

#include "loop/base/text.hpp"
#include "supervisor/process/procfs.hpp"
#include "supervisor/ready/ports.hpp"

namespace reloader {

ChildPorts::ChildPorts(PortHints hints) : hints_(std::move(hints)) {
  if (!hints_.may_be_hidden) return;
  for (const Listener& listener : all_listeners()) is_unclaimed_[listener.inode] = false;
}

void ChildPorts::look(const std::vector<pid_t>& processes, TimePoint now) {
  std::map<std::uint64_t, pid_t> holders;
  std::set<uid_t> hidden_owners;
  for (const pid_t pid : processes) {
    const auto sockets = procfs::sockets_of(pid);
    if (!sockets) hidden_owners.insert(procfs::user_of(pid));
    for (const std::uint64_t inode : sockets.value_or(std::vector<std::uint64_t>()))
      holders.emplace(inode, pid);
  }
  has_hidden_ = has_hidden_ || !hidden_owners.empty();
  listening_.clear();
  std::vector<std::uint16_t> ports;
  for (const Listener& listener :
       holders.empty() && hidden_owners.empty() ? std::vector<Listener>() : all_listeners()) {
    const auto holder = holders.find(listener.inode);
    if (holder == holders.end() && !is_of_hidden_process(listener, hidden_owners)) continue;
    listening_.push_back(listener.address);
    ports.push_back(listener.address.port);
    if (seen_.insert(ports.back()).second)
      note_new_port(ports.back(), holder != holders.end() ? holder->second : processes.back(), processes);
  }
  std::ranges::stable_sort(listening_, {}, &Address::port);

  const PortChoice choice = choose_port(ports, hints_, now - first_open_.value_or(now));
  first_open_ = choice.count > 0 ? first_open_.value_or(now) : std::optional<TimePoint>();
  main_ = choice.port ? find_address(listening_, {"", *choice.port}) : std::nullopt;
  if (choice.port) last_choice_ = choice;
}

PortHints ChildPorts::hints_for_next() const {
  return {.last = last_choice_.port ? last_choice_.port : hints_.last,
          .last_count = last_choice_.port ? last_choice_.count : hints_.last_count,
          .may_be_hidden = has_hidden_ || !last_choice_.port};
}

/// /proc does not show the sockets of a program with capabilities, or of one under sudo. So a new socket of
/// its user's that nobody else is seen to have is taken for that program's.
bool ChildPorts::is_of_hidden_process(const Listener& listener, const std::set<uid_t>& owners) {
  if (!owners.contains(listener.owner)) return false;
  const auto [known, is_new] = is_unclaimed_.try_emplace(listener.inode);
  if (is_new) known->second = !procfs::holder_of_socket(listener.inode);
  return known->second;
}

void ChildPorts::note_new_port(std::uint16_t port, pid_t holder, const std::vector<pid_t>& processes) {
  if (has_own_protocol(procfs::name_of(holder))) other_protocols_.insert(port);
  for (const pid_t pid : processes) {
    const std::string text = procfs::command_line_of(pid) + procfs::environment_of(pid);
    hints_.debuggers.merge(debugger_ports_in(split(text, {"\0 ", 2})));
  }
}

}  // namespace reloader
