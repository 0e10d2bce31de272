#include "supervisor/instance/runtime_folder.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>

#include "loop/base/text.hpp"
#include "watcher/fs/listing.hpp"

namespace reloader {
namespace {

std::string choose_path() {
  // After su, the variable may still name another user's folder.
  const auto runtime = environment_value("XDG_RUNTIME_DIR");
  struct stat status {};
  if (runtime && ::stat(runtime->c_str(), &status) == 0 && status.st_uid == ::geteuid())
    return *runtime + "/reloader";
  return fmt::format("{}/reloader-{}", environment_value("TMPDIR").value_or("/tmp"), ::geteuid());
}

/// Binds or connects through the open folder, because a socket's path may have only 107 bytes.
int reach(const Fd& socket, const Fd& folder, const std::string& name, decltype(&::connect) how) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  fmt::format("/proc/self/fd/{}/{}", folder.get(), name).copy(address.sun_path, sizeof address.sun_path - 1);
  return how(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

Fd open_socket(int flags) {
  return Fd(
      checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), "cannot open the control socket"));
}

}  // namespace

RuntimeFolder::RuntimeFolder() : path_(choose_path()) {
  if (::mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST)
    throw_errno("XDG_RUNTIME_DIR must name a folder to write in; cannot make " + path_);
  folder_ = open_folder(path_);
  struct stat status {};
  if (::fstat(folder_.get(), &status) != 0 || status.st_uid != ::geteuid() || (status.st_mode & 077) != 0) {
    throw std::runtime_error(
        path_ + " must be a folder of your own with mode 0700; remove it, or set XDG_RUNTIME_DIR");
  }
}

std::string RuntimeFolder::prefix_for(const std::string& project_root) {
  return fmt::format("{:016x}-", hash_text(project_root));
}

Fd RuntimeFolder::open_lock(const std::string& name) const {
  Fd lock(::openat(folder_.get(), name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) throw_errno("cannot make a lock in " + path_);
  return lock;
}

Fd RuntimeFolder::listen(const std::string& name) const {
  // It gets its name once it listens, or a client could take it for dead.
  const std::string draft = "new-" + name;
  Fd socket = open_socket(SOCK_NONBLOCK);
  remove(draft);
  if (reach(socket, folder_, draft, ::bind) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::renameat(folder_.get(), draft.c_str(), folder_.get(), name.c_str()) != 0) {
    throw_errno("cannot make the control socket in " + path_);
  }
  return socket;
}

std::vector<Fd> RuntimeFolder::connect_to_all(const std::string& project_root) const {
  std::vector<Fd> connections;
  const std::string prefix = prefix_for(project_root);
  const Listing listing(open_folder(path_));
  for (const Listing::Item& item : listing.items()) {
    if (!item.name.starts_with(prefix) || !item.name.ends_with(".sock")) continue;
    Fd socket = open_socket(0);
    if (reach(socket, folder_, item.name, ::connect) == 0) {
      connections.push_back(std::move(socket));
    } else if (errno == ECONNREFUSED) {
      remove(item.name);
    }
  }
  return connections;
}

std::string RuntimeFolder::link_to(const std::string& target) const {
  const std::string name = prefix_for(target) + "link";
  if (::symlinkat(target.c_str(), folder_.get(), name.c_str()) != 0 && errno != EEXIST)
    throw_errno("cannot make a link in " + path_);
  return path_ + '/' + name;
}

std::string RuntimeFolder::write(const std::string& name, std::string_view content) const {
  remove(name);
  ::mkdir(path_.c_str(), 0700);  // Temporary folders get cleaned up, under a long run too.
  std::string path = path_ + '/' + name;
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file || !write_all(file.get(), content)) throw_errno("cannot write " + path);
  return path;
}

void RuntimeFolder::remove(const std::string& name) const {
  ::unlinkat(folder_.get(), name.c_str(), 0);
}

}  // namespace reloader
