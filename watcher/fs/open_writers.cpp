#include "watcher/fs/open_writers.hpp"

#include <fcntl.h>

#include <cerrno>
#include <csignal>

#include "watcher/fs/mounts.hpp"

namespace reloader {

Writers find_writers(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  // A writer that arrives during the lease makes the kernel signal us. SIGIO would be fatal; SIGURG is not.
  if (!file || ::fcntl(file.get(), F_SETSIG, SIGURG) != 0) return Writers::unknown;
  if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0) {
    ::fcntl(file.get(), F_SETLEASE, F_UNLCK);  // Held, it would block other programs' writes.
    return Writers::none;
  }
  // NFS and CIFS give the same error whenever the server has not delegated the file.
  if (errno != EAGAIN) return Writers::unknown;
  const std::string_view system = file_system_of(file.get()).name;
  return system == "NFS" || system == "CIFS" ? Writers::unknown : Writers::some;
}

}  // namespace reloader
