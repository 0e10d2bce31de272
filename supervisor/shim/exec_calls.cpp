// The calls of libc that start a program. One that is announced here and never reports is one that the shim
// has not got into.

#include <alloca.h>
#include <unistd.h>

#include <cstdarg>

#include "supervisor/shim/standby_hooks.hpp"
#include "supervisor/shim/wrap.hpp"

namespace reloader::shim {
namespace {

using Words = char* const*;

template <typename Call>
int become(const char* path, Call call) {
  before_exec(path);
  report_exec(Kind::will_exec, path);
  const int result = call();
  report_exec(Kind::exec_failed, path);
  return result;
}

template <typename Call>
int spawn(pid_t* pid, const char* path, Call call) {
  before_exec(path);
  pid_t child = 0;
  const int error = call(&child);
  if (error != 0) return error;
  report_exec(Kind::spawned, path, child);
  if (pid != nullptr) *pid = child;
  return 0;
}

/// Calls `exec` with the arguments of an execl as an array. `rest` is left behind their null.
template <typename Exec>
int with_words(const char* first, va_list& rest, Exec exec) {
  va_list counted;
  va_copy(counted, rest);
  std::size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto* const words = static_cast<const char**>(alloca(count * sizeof first));
  words[0] = first;
  for (std::size_t at = 1; at < count; ++at) words[at] = va_arg(rest, const char*);
  return exec(const_cast<Words>(words));
}

}  // namespace

// clang-format off
WRAP(int, execve, (const char* path, Words argv, Words envp), return become(path, [&] { return real(path, argv, envp); }))
WRAP(int, execvpe, (const char* path, Words argv, Words envp), return become(path, [&] { return real(path, argv, envp); }))
WRAP(int, execv, (const char* path, Words argv), return become(path, [&] { return real(path, argv); }))
WRAP(int, execvp, (const char* path, Words argv), return become(path, [&] { return real(path, argv); }))
WRAP(int, fexecve, (int fd, Words argv, Words envp), return become("", [&] { return real(fd, argv, envp); }))

#define WRAP_SPAWN(name) \
  WRAP(int, name, (pid_t* pid, const char* path, const void* actions, const void* attributes, Words argv, Words envp), \
       return spawn(pid, path, [&](pid_t* child) { return real(child, path, actions, attributes, argv, envp); }))
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)

#define WRAP_LISTED(name, ...) \
  WRAP(int, name, (const char* path, const char* first, ...), \
       va_list rest; \
       va_start(rest, first); \
       const int result = with_words(first, rest, [&](Words argv) { return __VA_ARGS__; }); \
       va_end(rest); \
       return result)
WRAP_LISTED(execl, wrap_execv(path, argv))
WRAP_LISTED(execlp, wrap_execvp(path, argv))
WRAP_LISTED(execle, wrap_execve(path, argv, va_arg(rest, Words)))
// clang-format on

/// ASan refuses to start behind another preloaded library, and a script may have overwritten ASAN_OPTIONS.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

}  // namespace reloader::shim
