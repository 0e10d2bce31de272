#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/config/config_file.hpp"
#include "cli/init/guess.hpp"
#include "cli/output.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {

int init_command(const Invocation& invocation) {
  const std::optional<Guess> guess = guess_project(invocation.folder);
  const std::string text = fmt::format(
      "# \"reloader run\" starts this. Every key is in reloader.toml(5).\n\n"
      "# All that git does not ignore is watched. To narrow that:\n"
      "# watch = [\"src\"]\n"
      "# ignore = [\"docs/\"]\n\n"
      "{}",
      guess ? fmt::format("# Guessed: {}.\n{}", printable(guess->finding), guess->config)
            : "# command = [\"./myserver\"]\n# build = \"make\"\n");

  const std::string path = join_path(invocation.folder, kConfigName);
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file && errno == EEXIST) throw UsageError("reloader.toml exists already; edit it, or remove it first");
  if (!file || !write_all(file.get(), text)) {
    const std::string cause = describe_errno(errno);
    if (file) ::unlink(path.c_str());
    throw std::runtime_error("cannot write reloader.toml: " + cause);
  }
  complain(
      guess ? fmt::format("wrote reloader.toml; guessed {}; start it with \"reloader run\"", guess->finding)
            : "wrote reloader.toml, but could not tell how this project runs; set its command");
  return 0;
}

}  // namespace reloader
