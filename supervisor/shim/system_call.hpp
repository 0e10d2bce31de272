#pragma once

#include <sys/syscall.h>

#include <array>

namespace reloader::shim {

/// Goes straight to the kernel, past other preloaded libraries, cancellation and errno. A failure gives the
/// negated error.
template <typename... Arguments>
long system_call(long number, Arguments... arguments) {
  const std::array<long, 6> words{(long)arguments...};  // NOLINT(performance-no-int-to-ptr)
#if defined(__x86_64__)
  register long r10 __asm__("r10") = words[3];
  register long r8 __asm__("r8") = words[4];
  register long r9 __asm__("r9") = words[5];
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = words[0];
  register long x1 __asm__("x1") = words[1];
  register long x2 __asm__("x2") = words[2];
  register long x3 __asm__("x3") = words[3];
  register long x4 __asm__("x4") = words[4];
  register long x5 __asm__("x5") = words[5];
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
#else
#error "The shim knows the system calls of x86-64 and arm64 only."
#endif
}

}  // namespace reloader::shim
