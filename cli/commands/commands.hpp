#pragma once

#include <span>

#include "cli/config/arguments.hpp"

namespace reloader {

// Each returns the exit code, or the negated signal to die of. UsageError means exit 2.

int run_command(const Invocation& invocation);
int smoke_command(const Invocation& invocation);
int ls_command(const Invocation& invocation);
int explain_command(const Invocation& invocation);
int logs_command(const Invocation& invocation);
int attach_command(const Invocation& invocation);
/// status, restart, wait, stop, pause and resume.
int control_command(const Invocation& invocation);
int init_command(const Invocation& invocation);
int completions_command(const Invocation& invocation);

std::span<const Subcommand> all_subcommands();

}  // namespace reloader
