#include "supervisor/process/spared.hpp"

#include <unistd.h>

#include <algorithm>

#include "loop/base/text.hpp"
#include "supervisor/process/procfs.hpp"

namespace reloader {

bool is_spared(pid_t pid) {
  if (::getsid(pid) == ::getsid(0)) return false;
  // As the kernel keeps them: cut to 15 characters.
  constexpr std::string_view names =
      "firefox firefox-bin firefox-esr chrome chromium chromium-browse google-chrome brave msedge opera "
      "vivaldi-bin epiphany xdg-open x-www-browser sensible-browse "
      "code code-insiders codium cursor emacs gvim sublime_text zed zed-editor kate gedit idea clion pycharm "
      "tmux tmux: screen SCREEN ssh-agent gpg-agent dirmngr keyboxd git-credential- sccache watchman";
  const std::string name = procfs::name_of(pid);
  const std::string arguments = procfs::command_line_of(pid);
  // A browser that a program drives belongs to that program.
  if (contains(arguments, "--headless") || contains(arguments, "--remote-debugging")) return false;
  return is_one_of(name.substr(0, name.find(' ')), names) || arguments.starts_with("bazel(") ||
         std::ranges::any_of(split("GradleDaemon KotlinCompileDaemon mvnd.daemon", " "),
                             [&](std::string_view daemon) { return contains(arguments, daemon); });
}

}  // namespace reloader
