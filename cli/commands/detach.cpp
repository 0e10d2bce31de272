#include "cli/commands/detach.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "cli/output.hpp"

namespace reloader {

void Launcher::dismiss(int code, std::string_view text) {
  if (line_) write_all(line_.get(), std::string(1, static_cast<char>(code)).append(text));
  ::shutdown(line_.get(), SHUT_RDWR);  // A keeper may have a copy.
  line_.close();
}

std::variant<Launcher, int> detach() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot detach");
  Pipe line{Fd(ends[0]), Fd(ends[1])};
  if (checked(::fork(), "cannot detach") == 0) {
    ::setsid();
    const Fd nothing(::open("/dev/null", O_RDWR));
    for (int fd = 0; fd <= STDERR_FILENO; ++fd) ::dup2(nothing.get(), fd);
    return Launcher(std::move(line.write));
  }
  line.write.close();
  const std::string verdict = read_up_to(line.read.get(), std::string::npos);
  if (verdict.empty()) throw std::runtime_error("the background process has ended without a word");
  show_output(verdict.substr(1));
  return static_cast<unsigned char>(verdict.front());
}

}  // namespace reloader
