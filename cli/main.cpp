#include <fcntl.h>
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/commands/failure.hpp"
#include "cli/output.hpp"
#include "loop/base/signal_source.hpp"

namespace reloader {
namespace {

/// With a standard stream closed, the next file opened would take its number and get our output.
void fill_standard_streams() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

int dispatch(std::span<char*> arguments) {
  try {
    const auto invocation = parse_arguments(all_subcommands(), {arguments.begin(), arguments.end()});
    return invocation ? invocation->subcommand->run(*invocation) : 0;
  } catch (const std::exception& error) {
    complain(error.what());
    return exit_code_for(error);
  }
}

}  // namespace
}  // namespace reloader

int main(int argc, char** argv) {
  reloader::fill_standard_streams();
  const int result = reloader::dispatch({argv + 1, argv + argc});
  if (result >= 0) return result;
  reloader::suffer_signal(-result);
  return 128 - result;  // PID 1 cannot die of a signal of its own.
}
