#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "loop/base/fd.hpp"

namespace reloader {

/// The background process's line to the one that has launched it, which waits for a verdict.
class Launcher {
 public:
  explicit Launcher(Fd line) : line_(std::move(line)) {}

  /// Readable once the launcher has gone.
  int fd() const { return line_.get(); }
  bool is_waiting() const { return static_cast<bool>(line_); }
  /// Makes it print `text` and exit with `code`.
  void dismiss(int code, std::string_view text);

 private:
  Fd line_;
};

/// Forks. The background process, which has a session of its own and no streams, gets its Launcher. The other
/// gets the exit code of the verdict, once it has printed that.
std::variant<Launcher, int> detach();

}  // namespace reloader
