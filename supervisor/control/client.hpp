#pragma once

#include <string>
#include <vector>

#include "loop/base/fd.hpp"
#include "supervisor/control/protocol.hpp"

namespace reloader::control {

/// One instance's reply, and its connection for what follows.
struct Answer {
  std::vector<ServiceReport> reports;
  Fd connection;
  std::string rest;  ///< Read already.
};

/// Sends a request to every instance of the nearest project at or above `folder` that has any. Throws if
/// nothing is running, or an instance ends without answering. `wait` gives one that has just been launched a
/// moment to appear.
std::vector<Answer> send(const std::string& folder, const Request& request);

std::vector<ServiceReport> reports_of(const std::vector<Answer>& answers);

/// Whether send() would find an instance.
bool is_running(const std::string& folder);

}  // namespace reloader::control
