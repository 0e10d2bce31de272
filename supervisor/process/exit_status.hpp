#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace reloader {

/// Why a process ended. A signal and an exit code are never both set.
struct ExitStatus {
  int code = 0;
  int signal = 0;
  /// Set if the command never ran. The code is then 126 or 127, as in a shell.
  std::string start_error = {};
  bool is_transient = false;  ///< The start failed for want of something that may soon be there.
  bool operator==(const ExitStatus&) const = default;

  static ExitStatus from_wait_status(int status);

  bool succeeded() const { return code == 0 && signal == 0; }
  int shell_code() const { return signal != 0 ? 128 + signal : code; }
  /// "exited with code 3", "died of SIGSEGV", or the start error.
  std::string describe() const;
};

/// "SIGTERM".
std::string signal_name(int signal);

/// Reads "TERM", "sigterm" or "15".
std::optional<int> parse_signal(std::string_view text);

}  // namespace reloader
