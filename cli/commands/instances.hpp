#pragma once

#include <vector>

#include "cli/config/arguments.hpp"
#include "supervisor/control/client.hpp"

namespace reloader {

/// Asks the running instances about the service that is the operand, or about all. Gives the answers of those
/// that have it, and throws if none does.
std::vector<control::Answer> ask_about_service(const Invocation& invocation, control::Verb verb);

}  // namespace reloader
