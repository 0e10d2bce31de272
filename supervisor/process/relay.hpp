#pragma once

#include <list>

#include "supervisor/terminal/capture.hpp"

namespace reloader {

/// Reloader is about to end, and a browser or a build daemon that it leaves may still write to these. That
/// would kill it, so a small process stays to pass its output on for as long as it does.
void leave_relay_for(std::list<Capture>& captures);

}  // namespace reloader
