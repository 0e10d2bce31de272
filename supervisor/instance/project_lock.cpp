#include "supervisor/instance/project_lock.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>

#include "loop/base/errors.hpp"
#include "loop/base/signal_source.hpp"
#include "supervisor/instance/runtime_folder.hpp"
#include "watcher/fs/stamp.hpp"

namespace reloader {
namespace {

struct flock whole_file(short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = 0, .l_len = 0, .l_pid = 0};
}

}  // namespace

ProjectLock::ProjectLock(const std::string& root, const std::string& what) {
  file_ = RuntimeFolder().open_lock(
      fmt::format("{}{:016x}.lock", RuntimeFolder::prefix_for(root), hash_text(what)));
  for (struct flock lock = whole_file(F_WRLCK); ::fcntl(fd(), F_SETLK, &lock) != 0;
       lock = whole_file(F_WRLCK)) {
    if (errno != EAGAIN && errno != EACCES) throw_errno("cannot lock the project");
    ::fcntl(fd(), F_GETLK, &lock);
    if (lock.l_type == F_UNLCK) continue;
    throw AlreadyRunning(fmt::format("{} is already supervised in {} by pid {}; \"reloader stop\" ends that",
                                     what, root, lock.l_pid));
  }
  while (::flock(fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !is_told_to_end())
    ::poll(nullptr, 0, 2);
}

void ProjectLock::give_way() const {
  struct flock lock = whole_file(F_UNLCK);
  ::fcntl(fd(), F_SETLK, &lock);
}

}  // namespace reloader
