#pragma once

#include <array>
#include <ctime>

#include "supervisor/shim/at.hpp"

namespace reloader::shim {

// Where the shim of a standby may park. In the shim of any other child these do nothing.

void join_berth();
/// Whether this process is part of a standby whose turn has not come.
bool is_standby();
void before_lookup(At where);
void before_write(At where);
void before_exec(const char* path);
/// For what others could notice. `what` is for people.
void before_effect(const char* what);
/// May point one of the arguments at `spare`.
void before_numbered_call(long number, std::array<long, 6>& words, timespec& spare);

}  // namespace reloader::shim
