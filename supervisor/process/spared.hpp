#pragma once

#include <sys/types.h>

namespace reloader {

/// Whether a descendant is something of the user's own that has detached itself, and would be missed: a
/// browser, an editor, tmux, a key agent or a build daemon.
bool is_spared(pid_t pid);

}  // namespace reloader
