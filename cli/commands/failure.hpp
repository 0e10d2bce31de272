#pragma once

#include <exception>

namespace reloader {

/// The exit code for an error that ends a command.
int exit_code_for(const std::exception& error);

}  // namespace reloader
