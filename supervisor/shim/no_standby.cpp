#include "supervisor/shim/standby_hooks.hpp"

namespace reloader::shim {

void join_berth() {}
bool is_standby() {
  return false;
}
void before_lookup(At /*where*/) {}
void before_write(At /*where*/) {}
void before_exec(const char* /*path*/) {}
void before_effect(const char* /*what*/) {}
void before_numbered_call(long /*number*/, std::array<long, 6>& /*words*/, timespec& /*spare*/) {}

}  // namespace reloader::shim
