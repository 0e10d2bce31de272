#pragma once

#include <cerrno>
#include <type_traits>

#include "supervisor/shim/next_symbol.hpp"
#include "supervisor/shim/reporter.hpp"

namespace reloader::shim {

/// Stands in for a function that the program's libc does not have.
template <typename Result>
Result fail_as_unknown() {
  errno = ENOSYS;
  if constexpr (std::is_pointer_v<Result>) {
    return nullptr;
  } else {
    return -1;
  }
}

}  // namespace reloader::shim

// Defines the exported symbol `name`. In the body, `real` is the function that it stands in for, or null.
#define WRAP_EVEN_IF_UNKNOWN(Result, name, parameters, ...)                                             \
  [[gnu::section("wrapped"), gnu::used]] static reloader::shim::Wrapped wrapped_##name{#name, nullptr}; \
  extern "C" [[gnu::visibility("default")]] Result wrap_##name parameters __asm__(#name);               \
  Result wrap_##name parameters {                                                                       \
    reloader::shim::start_up();                                                                         \
    const auto real = reinterpret_cast<decltype(&wrap_##name)>(wrapped_##name.next);                    \
    __VA_ARGS__;                                                                                        \
  }

#define WRAP(Result, name, parameters, ...)                                                   \
  WRAP_EVEN_IF_UNKNOWN(Result, name, parameters,                                              \
                       if (real == nullptr) return reloader::shim::fail_as_unknown<Result>(); \
                       __VA_ARGS__)
