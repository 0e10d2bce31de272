// The calls of libc, beside those that write files, by which a standby could be noticed before its turn.

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cstdarg>
#include <cstdio>

#include "supervisor/shim/standby/parking.hpp"
#include "supervisor/shim/system_call.hpp"
#include "supervisor/shim/wrap.hpp"

namespace reloader::shim {
namespace {

/// Libraries bind to port 0 as they load, to see whether there is IPv6.
bool names_no_port(const sockaddr* address) {
  return address != nullptr && (address->sa_family == AF_INET || address->sa_family == AF_INET6) &&
         reinterpret_cast<const sockaddr_in*>(address)->sin_port == 0;
}

/// The old child shares the modes of a held socket.
void before_change_of_modes(int fd) {
  int listens = 0;
  socklen_t size = sizeof listens;
  if (is_standby()) system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
  if (listens != 0) before_effect("a held socket");
}

void before_control(int fd, int command) {
  if (command == F_SETFL) before_change_of_modes(fd);
  if (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW)
    before_effect("a lock");
}

template <typename Type>
Type* as(long word) {
  return reinterpret_cast<Type*>(word);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

// clang-format off
// All their arguments are integers or pointers, of which registers carry six.
#define WRAP_EFFECT_IF(name, condition) \
  WRAP(long, name, (long a, long b, long c, long d, long e, long f), \
       if (condition) before_effect(#name); \
       return real(a, b, c, d, e, f))
#define WRAP_EFFECT(name) WRAP_EFFECT_IF(name, true)
#define IS_ZERO(word) (static_cast<int>(word) == 0)
#define IS_INPUT(word) (is_standby() && fileno(as<FILE>(word)) == 0)
#define TAKE_WORD(last) va_list rest; va_start(rest, last); void* const word = va_arg(rest, void*); va_end(rest)

WRAP_EFFECT_IF(bind, !names_no_port(as<sockaddr>(b)))
WRAP_EFFECT(listen) WRAP_EFFECT(connect) WRAP_EFFECT(sendmmsg) WRAP_EFFECT(getaddrinfo)
WRAP_EFFECT(gethostbyname) WRAP_EFFECT(gethostbyname_r) WRAP_EFFECT(openlog)
WRAP_EFFECT_IF(sendto, e != 0)
WRAP_EFFECT_IF(sendmsg, b != 0 && as<msghdr>(b)->msg_name != nullptr)
WRAP_EFFECT(flock) WRAP_EFFECT(lockf) WRAP_EFFECT(lockf64)
WRAP_EFFECT(shm_open) WRAP_EFFECT(shm_unlink) WRAP_EFFECT(sem_open) WRAP_EFFECT(sem_unlink)
WRAP_EFFECT(shmget) WRAP_EFFECT(semget) WRAP_EFFECT(msgget) WRAP_EFFECT(mq_open)
WRAP_EFFECT(mkdtemp) WRAP_EFFECT(mkfifo) WRAP_EFFECT(mkfifoat) WRAP_EFFECT(mknod) WRAP_EFFECT(mknodat)
WRAP_EFFECT(chown) WRAP_EFFECT(lchown) WRAP_EFFECT(fchownat) WRAP_EFFECT(setxattr) WRAP_EFFECT(lsetxattr)
WRAP_EFFECT(kill) WRAP_EFFECT(killpg) WRAP_EFFECT(sigqueue) WRAP_EFFECT(setitimer)
WRAP_EFFECT_IF(alarm, !IS_ZERO(a))
WRAP_EFFECT_IF(read, IS_ZERO(a)) WRAP_EFFECT_IF(readv, IS_ZERO(a)) WRAP_EFFECT_IF(__read_chk, IS_ZERO(a))
WRAP_EFFECT_IF(fgets, IS_INPUT(c)) WRAP_EFFECT_IF(fread, IS_INPUT(d))
WRAP_EFFECT_IF(getline, IS_INPUT(c)) WRAP_EFFECT_IF(getdelim, IS_INPUT(d)) WRAP_EFFECT_IF(__getdelim, IS_INPUT(d))
WRAP_EFFECT_IF(getc, IS_INPUT(a)) WRAP_EFFECT_IF(fgetc, IS_INPUT(a)) WRAP_EFFECT(getchar)

WRAP(int, fcntl, (int fd, int command, ...), TAKE_WORD(command); before_control(fd, command); return real(fd, command, word))
WRAP(int, fcntl64, (int fd, int command, ...), TAKE_WORD(command); before_control(fd, command); return real(fd, command, word))
WRAP(int, ioctl, (int fd, unsigned long request, ...), TAKE_WORD(request);
     if (request == FIONBIO) before_change_of_modes(fd);
     return real(fd, request, word))
// clang-format on

}  // namespace reloader::shim
