#pragma once

#include <stdexcept>
#include <string>

namespace reloader {

/// Something that the user wrote cannot be used. The message says where, why and what to do.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws std::system_error for errno. `what` reads like "cannot open FILE".
[[noreturn]] void throw_errno(const std::string& what);

/// Returns a system call's result, or throws if that is negative.
int checked(int result, const char* what);

std::string describe_errno(int error);

}  // namespace reloader
