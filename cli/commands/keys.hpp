#pragma once

#include <string_view>

#include "cli/commands/session.hpp"

namespace reloader {

/// Does what a line means that the user has typed, and that no child has asked for.
void obey_typed_line(std::string_view line, Session& session);

}  // namespace reloader
