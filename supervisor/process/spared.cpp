#include "supervisor/process/spared.hpp"

#include <unistd.h>

#include <algorithm>

#include "loop/base/text.hpp"
#include "supervisor/process/procfs.hpp"
#include "supervisor/shim/names.hpp"

namespace reloader {

bool is_spared(pid_t pid) {
  if (::getsid(pid) == ::getsid(0)) return false;
  const std::string name = procfs::name_of(pid);
  const std::string arguments = procfs::command_line_of(pid);
  // A browser that a program drives belongs to that program.
  if (contains(arguments, "--headless") || contains(arguments, "--remote-debugging")) return false;
  return shim::is_users_tool(name.substr(0, name.find(' '))) || is_one_of(name, "sccache watchman") ||
         arguments.starts_with("bazel(") ||
         std::ranges::any_of(split("GradleDaemon KotlinCompileDaemon mvnd.daemon", " "),
                             [&](std::string_view daemon) { return contains(arguments, daemon); });
}

}  // namespace reloader
