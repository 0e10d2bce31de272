#pragma once

#include <map>
#include <set>
#include <vector>

#include "loop/base/time.hpp"
#include "supervisor/ready/port_choice.hpp"
#include "supervisor/ready/sock_diag.hpp"

namespace reloader {

/// Finds the sockets on which one generation listens, and its main port among them.
class ChildPorts {
 public:
  /// To be made before the child is.
  explicit ChildPorts(PortHints hints);

  void set_variable(std::optional<std::uint16_t> port) { hints_.variable = port; }
  void look(const std::vector<pid_t>& processes, TimePoint now);

  /// As of the last look, by port.
  const std::vector<Address>& listening() const { return listening_; }
  /// Where to reach the port that it serves on.
  const std::optional<Address>& main() const { return main_; }
  bool may_speak_http(std::uint16_t port) const { return !other_protocols_.contains(port); }
  PortHints hints_for_next() const;

 private:
  bool is_of_hidden_process(const Listener& listener, const std::set<uid_t>& owners);
  void note_new_port(std::uint16_t port, pid_t holder, const std::vector<pid_t>& processes);

  PortHints hints_;
  std::map<std::uint64_t, bool> is_unclaimed_;  ///< By inode: no process that we can look into has it.
  std::set<std::uint16_t> seen_;
  std::set<std::uint16_t> other_protocols_;
  std::vector<Address> listening_;
  std::optional<TimePoint> first_open_;
  std::optional<Address> main_;
  PortChoice last_choice_;
  bool has_hidden_ = false;
};

}  // namespace reloader
