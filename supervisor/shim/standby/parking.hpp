#pragma once

#include <cstdint>

#include "supervisor/shim/standby_hooks.hpp"

namespace reloader::shim {

/// Waits while the standby is parked. Returns how far its monotonic clocks lag.
std::int64_t await_turn();
bool is_monotonic(clockid_t clock);
timespec shifted(timespec time, std::int64_t nanoseconds);

}  // namespace reloader::shim
