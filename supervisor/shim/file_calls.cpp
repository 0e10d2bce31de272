// The calls of libc that open, look at, replace or remove a file.

#include <dirent.h>
#include <fcntl.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "supervisor/shim/standby_hooks.hpp"
#include "supervisor/shim/system_call.hpp"
#include "supervisor/shim/wrap.hpp"

namespace reloader::shim {
namespace {

constexpr int kHere = AT_FDCWD;

int descriptor_of(long fd) {
  return static_cast<int>(fd);
}
int descriptor_of(FILE* file) {
  return file != nullptr ? ::fileno(file) : -1;
}
int descriptor_of(DIR* folder) {
  return folder != nullptr ? ::dirfd(folder) : -1;
}

template <typename Call>
auto open_file(At where, int flags, Call call) {
  const bool is_nameless = (flags & O_PATH) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const bool writes = !is_nameless && ((flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT) != 0);
  writes ? before_write(where) : before_lookup(where);
  if (writes) report_write(Kind::will_write, where);
  const auto result = call();
  const int fd = descriptor_of(result);
  if (writes) report_write(fd >= 0 ? Kind::opened : Kind::gave_up, where, fd);
  if (!writes && !is_nameless) report_lookup(where, fd >= 0, fd);
  return result;
}

int flags_of(const char* mode) {
  return std::strpbrk(mode, "wa+") != nullptr ? O_WRONLY : O_RDONLY;
}

template <typename Call>
int make_temporary(const char* path, Call call) {
  before_write({kHere, path});
  const int fd = call();
  if (fd >= 0) report_write(Kind::opened, {kHere, path}, fd);
  return fd;
}

template <typename Call>
auto look_up(At where, long flags, Call call) {
  before_lookup(where);
  const auto result = call();
  report_lookup(where, result == 0);
  if (result == 0 && (flags & AT_SYMLINK_NOFOLLOW) != 0) report_if_import(where);
  return result;
}

/// Before glibc 2.33 there is no function called stat. A program that finds the shim's must find it working.
int stat_in_kernel(At where, void* status, int flags) {
  const long result = system_call(SYS_newfstatat, where.folder, where.path, status, flags);
  if (result < 0) errno = static_cast<int>(-result);
  return result < 0 ? -1 : 0;
}

/// The effect of such a call shows at once, before a report could follow it. So it is announced too.
template <typename Call>
auto change_name(At where, Call call, Kind done = Kind::wrote) {
  before_write(where);
  report_write(Kind::will_write, where);
  const auto result = call();
  report_write(result == 0 ? done : Kind::gave_up, where);
  return result;
}

/// Programs make sure of their folders as they start, and that need not park a standby.
template <typename Call>
int make_folder(At where, Call call) {
  if (!is_standby() || system_call(SYS_faccessat, where.folder, where.path, 0) != 0)
    return change_name(where, call);
  report_lookup(where, true);
  errno = EEXIST;
  return -1;
}

template <typename Call>
auto move_name(At from, At to, Call call) {
  return change_name(from, [&] { return change_name(to, call, Kind::renamed_to); });
}

/// libuv and Rust make some calls by number.
template <typename Call>
long by_number(long number, const std::array<long, 6>& words, Call call) {
  const auto at = [&](std::size_t index) {
    return At{static_cast<int>(words[index]),
              reinterpret_cast<const char*>(words[index + 1])};  // NOLINT(performance-no-int-to-ptr)
  };
  switch (number) {
    case SYS_statx: return look_up(at(0), words[2], call);
    case SYS_newfstatat: return look_up(at(0), words[3], call);
    case SYS_openat: return open_file(at(0), static_cast<int>(words[2]), call);
    case SYS_renameat2: return move_name(at(0), at(2), call);
    default: return call();
  }
}

}  // namespace

// clang-format off
#define CALL(...) [&] { return real(__VA_ARGS__); }
#define LOOK_UP(at, flags, ...) look_up({at, path}, flags, [&] { return __VA_ARGS__; })

#define TAKE_MODE \
  va_list arguments; \
  va_start(arguments, flags); \
  const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0; \
  va_end(arguments)

// Each of these exists twice in glibc: plain, and for programs that ask for 64-bit offsets.
#define WRAP_FOR_OFFSETS(bits) \
  WRAP(int, open##bits, (const char* path, int flags, ...), TAKE_MODE; \
       return open_file({kHere, path}, flags, CALL(path, flags, mode))) \
  WRAP(int, openat##bits, (int at, const char* path, int flags, ...), TAKE_MODE; \
       return open_file({at, path}, flags, CALL(at, path, flags, mode))) \
  WRAP(int, __open##bits##_2, (const char* path, int flags), return open_file({kHere, path}, flags, CALL(path, flags))) \
  WRAP(int, __openat##bits##_2, (int at, const char* path, int flags), \
       return open_file({at, path}, flags, CALL(at, path, flags))) \
  WRAP(int, creat##bits, (const char* path, mode_t mode), return open_file({kHere, path}, O_WRONLY, CALL(path, mode))) \
  WRAP(FILE*, fopen##bits, (const char* path, const char* mode), \
       return open_file({kHere, path}, flags_of(mode), CALL(path, mode))) \
  WRAP(FILE*, freopen##bits, (const char* path, const char* mode, FILE* file), \
       return open_file({kHere, path}, flags_of(mode), CALL(path, mode, file))) \
  WRAP(int, mkstemp##bits, (char* path), return make_temporary(path, CALL(path))) \
  WRAP(int, mkostemp##bits, (char* path, int flags), return make_temporary(path, CALL(path, flags))) \
  WRAP(int, mkstemps##bits, (char* path, int suffix), return make_temporary(path, CALL(path, suffix))) \
  WRAP(int, mkostemps##bits, (char* path, int suffix, int flags), return make_temporary(path, CALL(path, suffix, flags))) \
  WRAP(int, truncate##bits, (const char* path, off_t size), return change_name({kHere, path}, CALL(path, size))) \
  WRAP_EVEN_IF_UNKNOWN(int, stat##bits, (const char* path, void* out), \
       return LOOK_UP(kHere, 0, real != nullptr ? real(path, out) : stat_in_kernel({kHere, path}, out, 0))) \
  WRAP_EVEN_IF_UNKNOWN(int, lstat##bits, (const char* path, void* out), \
       return LOOK_UP(kHere, AT_SYMLINK_NOFOLLOW, real != nullptr ? real(path, out) : stat_in_kernel({kHere, path}, out, AT_SYMLINK_NOFOLLOW))) \
  WRAP_EVEN_IF_UNKNOWN(int, fstatat##bits, (int at, const char* path, void* out, int flags), \
       return LOOK_UP(at, flags, real != nullptr ? real(at, path, out, flags) : stat_in_kernel({at, path}, out, flags))) \
  WRAP(int, __xstat##bits, (int form, const char* path, void* out), return LOOK_UP(kHere, 0, real(form, path, out))) \
  WRAP(int, __lxstat##bits, (int form, const char* path, void* out), return LOOK_UP(kHere, AT_SYMLINK_NOFOLLOW, real(form, path, out))) \
  WRAP(int, __fxstatat##bits, (int form, int at, const char* path, void* out, int flags), \
       return LOOK_UP(at, flags, real(form, at, path, out, flags)))

WRAP_FOR_OFFSETS()
WRAP_FOR_OFFSETS(64)

WRAP(int, statx, (int at, const char* path, int flags, unsigned mask, void* out),
     return LOOK_UP(at, flags, real(at, path, flags, mask, out)))
WRAP(int, access, (const char* path, int mode), return LOOK_UP(kHere, 0, real(path, mode)))
WRAP(int, faccessat, (int at, const char* path, int mode, int flags), return LOOK_UP(at, flags, real(at, path, mode, flags)))
WRAP(DIR*, opendir, (const char* path), return open_file({kHere, path}, O_RDONLY, CALL(path)))

WRAP(int, rename, (const char* from, const char* to), return move_name({kHere, from}, {kHere, to}, CALL(from, to)))
WRAP(int, renameat, (int from_at, const char* from, int at, const char* to),
     return move_name({from_at, from}, {at, to}, CALL(from_at, from, at, to)))
WRAP(int, renameat2, (int from_at, const char* from, int at, const char* to, unsigned flags),
     return move_name({from_at, from}, {at, to}, CALL(from_at, from, at, to, flags)))
WRAP(int, link, (const char* from, const char* to), return change_name({kHere, to}, CALL(from, to)))
WRAP(int, linkat, (int from_at, const char* from, int at, const char* to, int flags),
     return change_name({at, to}, CALL(from_at, from, at, to, flags)))
WRAP(int, symlink, (const char* target, const char* path), return change_name({kHere, path}, CALL(target, path)))
WRAP(int, symlinkat, (const char* target, int at, const char* path), return change_name({at, path}, CALL(target, at, path)))
WRAP(int, unlink, (const char* path), return change_name({kHere, path}, CALL(path)))
WRAP(int, unlinkat, (int at, const char* path, int flags), return change_name({at, path}, CALL(at, path, flags)))
WRAP(int, remove, (const char* path), return change_name({kHere, path}, CALL(path)))
WRAP(int, rmdir, (const char* path), return change_name({kHere, path}, CALL(path)))
WRAP(int, mkdir, (const char* path, mode_t mode), return make_folder({kHere, path}, CALL(path, mode)))
WRAP(int, mkdirat, (int at, const char* path, mode_t mode), return make_folder({at, path}, CALL(at, path, mode)))
WRAP(int, chmod, (const char* path, mode_t mode), return change_name({kHere, path}, CALL(path, mode)))
WRAP(int, fchmodat, (int at, const char* path, mode_t mode, int flags), return change_name({at, path}, CALL(at, path, mode, flags)))
WRAP(int, utime, (const char* path, const void* times), return change_name({kHere, path}, CALL(path, times)))
WRAP(int, utimes, (const char* path, const void* times), return change_name({kHere, path}, CALL(path, times)))
WRAP(int, utimensat, (int at, const char* path, const void* times, int flags),
     return change_name({at, path}, CALL(at, path, times, flags)))

WRAP(long, syscall, (long number, ...),
     va_list arguments;
     va_start(arguments, number);
     std::array<long, 6> words;
     for (long& word : words) word = va_arg(arguments, long);
     va_end(arguments);
     timespec spare;
     before_numbered_call(number, words, spare);
     return by_number(number, words, CALL(number, words[0], words[1], words[2], words[3], words[4], words[5])))
// clang-format on

}  // namespace reloader::shim
