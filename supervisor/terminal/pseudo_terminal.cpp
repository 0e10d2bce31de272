#include "supervisor/terminal/pseudo_terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace reloader {

Pipe make_pseudo_terminal(int model) {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Fd master(checked(::posix_openpt(flags), "cannot open a pseudo-terminal"));
  ::unlockpt(master.get());
  std::array<char, 64> name{};
  ::ptsname_r(master.get(), name.data(), name.size());
  Fd slave(checked(::open(name.data(), flags), "cannot open a pseudo-terminal"));
  if (termios modes{}; ::tcgetattr(model, &modes) == 0) ::tcsetattr(slave.get(), TCSANOW, &modes);
  const winsize usual{24, 80, 0, 0};
  ::ioctl(master.get(), TIOCSWINSZ, &usual);
  return {std::move(master), std::move(slave)};
}

bool are_same_modes(const termios& left, const termios& right) {
  return left.c_iflag == right.c_iflag && left.c_oflag == right.c_oflag && left.c_lflag == right.c_lflag &&
         std::ranges::equal(left.c_cc, right.c_cc);
}

termios modes_of(int terminal) {
  termios modes{};
  ::tcgetattr(terminal, &modes);
  return modes;
}

void undo_line_endings(std::string& output, const termios& modes) {
  if ((modes.c_oflag & OPOST) == 0 || (modes.c_oflag & ONLCR) == 0) return;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < output.size(); ++at) {
    if (output[at] != '\r' || output[at + 1] != '\n') output[kept++] = output[at];
  }
  output.resize(kept);
}

}  // namespace reloader
