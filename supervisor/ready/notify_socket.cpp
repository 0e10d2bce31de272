#include "supervisor/ready/notify_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

/// More than the kernel queues, so a drain gets all that was sent before it began, and still ends.
constexpr int kMostAtOnce = 1024;

Fd bind_abstract(const std::string& name) {
  Fd socket(
      checked(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "cannot open a Unix socket"));
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  checked(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), size),
          "cannot bind a Unix socket");
  return socket;
}

/// Any user can reach an abstract socket. Root may have started a child that has changed its user.
bool is_from_us(const msghdr& message) {
  const cmsghdr* control = CMSG_FIRSTHDR(&message);
  if (control == nullptr || control->cmsg_type != SCM_CREDENTIALS) return false;
  ucred sender{};
  std::memcpy(&sender, CMSG_DATA(control), sizeof sender);
  return sender.uid == ::getuid() || sender.uid == 0 || ::getuid() == 0;
}

}  // namespace

NotifySocket::NotifySocket(IOLoop& loop, std::string_view prefix,
                           std::function<void(std::string_view)> on_message)
    : on_message_(std::move(on_message)),
      name_(std::string(prefix) + random_token()),
      socket_(loop, bind_abstract(name_), kRead, [this](Interest) { drain(); }) {}

void NotifySocket::drain() {
  std::array<char, 8192> bytes;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control;
  for (int count = 0; count < kMostAtOnce; ++count) {
    iovec part{bytes.data(), bytes.size()};
    msghdr message{nullptr, 0, &part, 1, control.data(), control.size(), 0};
    const ssize_t size = ::recvmsg(socket_.get(), &message, 0);
    if (size < 0) return;
    if (is_from_us(message)) on_message_({bytes.data(), static_cast<std::size_t>(size)});
  }
}

}  // namespace reloader
