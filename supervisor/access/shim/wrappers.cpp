// Preloaded into builds and traced children, to report the files that they open, replace and remove.
// It runs inside other people's programs, at any moment: so it allocates nothing, keeps no descriptor
// open, leaves errno as the real call set it, and needs nothing but libc.

#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "supervisor/access/shim/report.hpp"

namespace {

using reloader::trace::Access;

sockaddr_un listener{};
socklen_t listener_size = 0;

// Read once, since programs clear their environment.
[[gnu::constructor]] void find_listener() {
  const char* name = std::getenv(reloader::trace::kSocketVariable);
  if (name == nullptr || std::strlen(name) >= sizeof listener.sun_path) return;
  listener.sun_family = AF_UNIX;
  std::memcpy(listener.sun_path + 1, name, std::strlen(name));
  listener_size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + std::strlen(name));
}

/// Writes the path of an open folder to `out`, and returns its length or a negative number.
ssize_t path_of_folder(int folder, char* out) {
  if (folder == AT_FDCWD) return ::syscall(SYS_getcwd, out, PATH_MAX) - 1;
  std::array<char, 32> link;
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", folder);
  return ::readlink(link.data(), out, PATH_MAX);
}

void send_report(Access access, int folder, const char* path, std::int64_t ctime_ns) {
  struct {
    reloader::trace::Header header;
    std::array<char, PATH_MAX> path;
  } message;
  message.header = {access, ctime_ns};
  std::size_t length = 0;
  if (path[0] != '/') {
    const ssize_t folder_length = path_of_folder(folder, message.path.data());
    if (folder_length <= 0 || folder_length >= PATH_MAX) return;
    length = static_cast<std::size_t>(folder_length);
    message.path[length++] = '/';
  }
  const std::size_t rest = std::strlen(path);
  if (length + rest > message.path.size()) return;
  std::memcpy(message.path.data() + length, path, rest);

  // Raw calls, because libc's are cancellation points and other preloaded libraries wrap them.
  const long socket = ::syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (socket < 0) return;
  while (::syscall(SYS_sendto, socket, &message, sizeof message.header + length + rest, MSG_NOSIGNAL,
                   &listener, listener_size) < 0 &&
         errno == EINTR) {
  }
  ::syscall(SYS_close, socket);
}

void report(Access access, int folder, const char* path, std::int64_t ctime_ns = 0) {
  if (listener_size == 0 || path == nullptr) return;
  const int error = errno;
  send_report(access, folder, path, ctime_ns);
  errno = error;
}

/// The file stays open for writing until after this report, so the watcher cannot judge it sooner.
int opened(int fd, int folder, const char* path, int flags) {
  const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT) != 0;
  if (fd < 0 || (flags & O_PATH) != 0 || (!writes && listener.sun_path[1] != reloader::trace::kWantsReads))
    return fd;
  struct stat status {};
  if (::fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
    report(writes ? Access::opened : Access::read, folder, path,
           status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec);
  }
  return fd;
}

FILE* opened(FILE* file, const char* path, const char* mode) {
  if (file != nullptr)
    opened(::fileno(file), AT_FDCWD, path, std::strpbrk(mode, "wa+") != nullptr ? O_WRONLY : O_RDONLY);
  return file;
}

/// Brackets a call whose effect shows at once, before a report could follow it.
class Writing {
 public:
  Writing(int folder, const char* path) : folder_(folder), path_(path) {
    report(Access::will_write, folder, path);
  }
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing() { report(Access::wrote, folder_, path_); }

 private:
  int folder_;
  const char* path_;
};

mode_t mode_argument(int flags, va_list arguments) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

}  // namespace

// Defines the exported symbol `name`, in which `real` is the function that it stands in for.
#define WRAP(result, name, parameters, ...)                                                  \
  extern "C" [[gnu::visibility("default")]] result wrap_##name parameters __asm__(#name);    \
  result wrap_##name parameters {                                                            \
    static decltype(&wrap_##name) real = nullptr;                                            \
    if (real == nullptr) real = reinterpret_cast<decltype(real)>(::dlsym(RTLD_NEXT, #name)); \
    __VA_ARGS__;                                                                             \
  }

#define WITH_MODE(call)                                \
  va_list arguments;                                   \
  va_start(arguments, flags);                          \
  const mode_t mode = mode_argument(flags, arguments); \
  va_end(arguments);                                   \
  return call

// Each of these exists twice in glibc: plain, and for programs that ask for 64-bit offsets.
#define WRAP_OPENERS(bits)                                                                           \
  WRAP(int, open##bits, (const char* path, int flags, ...),                                          \
       WITH_MODE(opened(real(path, flags, mode), AT_FDCWD, path, flags)))                            \
  WRAP(int, openat##bits, (int at, const char* path, int flags, ...),                                \
       WITH_MODE(opened(real(at, path, flags, mode), at, path, flags)))                              \
  WRAP(int, __open##bits##_2, (const char* path, int flags),                                         \
       return opened(real(path, flags), AT_FDCWD, path, flags))                                      \
  WRAP(int, __openat##bits##_2, (int at, const char* path, int flags),                               \
       return opened(real(at, path, flags), at, path, flags))                                        \
  WRAP(int, creat##bits, (const char* path, mode_t mode),                                            \
       return opened(real(path, mode), AT_FDCWD, path, O_WRONLY))                                    \
  WRAP(FILE*, fopen##bits, (const char* path, const char* mode),                                     \
       return opened(real(path, mode), path, mode))                                                  \
  WRAP(FILE*, freopen##bits, (const char* path, const char* mode, FILE* file),                       \
       return opened(real(path, mode, file), path, mode))                                            \
  WRAP(int, mkstemp##bits, (char* path), return opened(real(path), AT_FDCWD, path, O_RDWR))          \
  WRAP(int, mkostemp##bits, (char* path, int flags),                                                 \
       return opened(real(path, flags), AT_FDCWD, path, O_RDWR))                                     \
  WRAP(int, mkstemps##bits, (char* path, int suffix),                                                \
       return opened(real(path, suffix), AT_FDCWD, path, O_RDWR))                                    \
  WRAP(int, truncate##bits, (const char* path, off##bits##_t size), const Writing w(AT_FDCWD, path); \
       return real(path, size))

// clang-format off
WRAP_OPENERS()
WRAP_OPENERS(64)

WRAP(int, rename, (const char* from, const char* to),
     const Writing a(AT_FDCWD, from); const Writing b(AT_FDCWD, to); return real(from, to))
WRAP(int, renameat, (int from_at, const char* from, int to_at, const char* to),
     const Writing a(from_at, from); const Writing b(to_at, to); return real(from_at, from, to_at, to))
WRAP(int, renameat2, (int from_at, const char* from, int to_at, const char* to, unsigned flags),
     const Writing a(from_at, from); const Writing b(to_at, to); return real(from_at, from, to_at, to, flags))
WRAP(int, link, (const char* from, const char* to), const Writing w(AT_FDCWD, to); return real(from, to))
WRAP(int, linkat, (int from_at, const char* from, int at, const char* to, int flags),
     const Writing w(at, to); return real(from_at, from, at, to, flags))
WRAP(int, symlink, (const char* target, const char* path), const Writing w(AT_FDCWD, path); return real(target, path))
WRAP(int, symlinkat, (const char* target, int at, const char* path),
     const Writing w(at, path); return real(target, at, path))
WRAP(int, unlink, (const char* path), const Writing w(AT_FDCWD, path); return real(path))
WRAP(int, unlinkat, (int at, const char* path, int flags), const Writing w(at, path); return real(at, path, flags))
WRAP(int, remove, (const char* path), const Writing w(AT_FDCWD, path); return real(path))
WRAP(int, chmod, (const char* path, mode_t mode), const Writing w(AT_FDCWD, path); return real(path, mode))
WRAP(int, fchmodat, (int at, const char* path, mode_t mode, int flags),
     const Writing w(at, path); return real(at, path, mode, flags))
WRAP(int, utime, (const char* path, const void* times), const Writing w(AT_FDCWD, path); return real(path, times))
WRAP(int, utimes, (const char* path, const void* times), const Writing w(AT_FDCWD, path); return real(path, times))
WRAP(int, utimensat, (int at, const char* path, const void* times, int flags),
     const Writing w(at, path); return real(at, path, times, flags))
// clang-format on
