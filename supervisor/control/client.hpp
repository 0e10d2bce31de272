#pragma once

#include <string>
#include <vector>

#include "supervisor/control/protocol.hpp"

namespace reloader::control {

/// Sends a request to every instance of the nearest project at or above `folder` that has any, and gathers
/// their replies. Throws if nothing is running, or an instance ends without answering.
std::vector<ServiceReport> ask(const std::string& folder, const Request& request);

/// Whether ask() would find an instance.
bool is_running(const std::string& folder);

}  // namespace reloader::control
