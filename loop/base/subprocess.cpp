#include "loop/base/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop/base/fd.hpp"

namespace reloader {

std::string output_of(std::vector<std::string> argv, Streams streams) {
  Pipe output = make_pipe();
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output.write.get(), STDOUT_FILENO);
  if (streams == Streams::output_and_errors) {
    ::posix_spawn_file_actions_adddup2(&actions, output.write.get(), STDERR_FILENO);
  } else {
    ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
  pid_t helper = 0;
  const int error =
      ::posix_spawnp(&helper, argv.front().c_str(), &actions, nullptr, pointers_to(argv).data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {};
  output.write.close();
  std::string text = read_up_to(output.read.get(), std::size_t{1} << 20);
  output.read.close();
  ::waitpid(helper, nullptr, 0);
  return text;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace reloader
