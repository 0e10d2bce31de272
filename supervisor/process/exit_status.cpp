#include "supervisor/process/exit_status.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "loop/base/text.hpp"

namespace reloader {

ExitStatus ExitStatus::from_wait_status(int status) {
  return WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                             : ExitStatus{.code = WEXITSTATUS(status)};
}

std::string ExitStatus::describe() const {
  if (!start_error.empty()) return start_error;
  return signal != 0 ? "died of " + signal_name(signal) : "exited with code " + std::to_string(code);
}

std::string signal_name(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(signal);
}

std::optional<int> parse_signal(std::string_view text) {
  const std::string wanted = lowercase(text);
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    const std::string name = lowercase(signal_name(signal));
    if (wanted == name || "sig" + wanted == name || wanted == std::to_string(signal)) return signal;
  }
  return std::nullopt;
}

}  // namespace reloader
