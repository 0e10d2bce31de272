#include "watcher/fs/inotify.hpp"

#include <sys/inotify.h>
#include <sys/ioctl.h>

#include <cstring>

namespace reloader {
namespace {

FolderEvent::What classify(std::uint32_t mask) {
  using What = FolderEvent::What;
  if ((mask & IN_Q_OVERFLOW) != 0) return What::overflow;
  if ((mask & IN_MODIFY) != 0) return What::written;
  if ((mask & IN_CLOSE_WRITE) != 0) return What::closed;
  if ((mask & IN_ATTRIB) != 0) return What::attributes;
  return (mask & (IN_CREATE | IN_MOVED_TO)) != 0 ? What::arrived : What::left;
}

}  // namespace

Inotify::Inotify(IOLoop& loop, Callback on_readable)
    : fd_(loop, Fd(checked(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "cannot use inotify")), kRead,
          [on_readable = std::move(on_readable)](Interest) { on_readable(); }) {}

int Inotify::add(const std::string& folder) {
  constexpr std::uint32_t events = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE |
                                   IN_DELETE_SELF | IN_MOVE_SELF;
  return ::inotify_add_watch(fd_.get(), folder.c_str(),
                             events | IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK);
}

void Inotify::remove(int watch) {
  ::inotify_rm_watch(fd_.get(), watch);
}

void Inotify::drain(const std::function<void(const FolderEvent&)>& on_event) {
  int queued = 0;
  if (::ioctl(fd_.get(), FIONREAD, &queued) != 0 || queued == 0) return;
  std::string bytes(static_cast<std::size_t>(queued), '\0');
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(::read(fd_.get(), bytes.data(), bytes.size()), 0)));
  for (std::size_t at = 0; at < bytes.size();) {
    inotify_event event{};
    std::memcpy(&event, bytes.data() + at, sizeof event);
    at += sizeof event;
    on_event({event.wd, classify(event.mask), event.len > 0 ? bytes.data() + at : "",
              (event.mask & IN_ISDIR) != 0, event.cookie});
    at += event.len;
  }
}

}  // namespace reloader
