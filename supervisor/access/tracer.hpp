#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "supervisor/access/outputs.hpp"
#include "supervisor/ready/notify_socket.hpp"

namespace reloader {

/// Hears from the shim which files a process tree reads and writes.
class Tracer {
 public:
  /// `changed` is the ctime that the file had when it was opened.
  using ReadHandler = std::function<void(const std::string& path, WallTime changed)>;

  /// Writes are recorded in `writes`. Reads are only asked for if there is a handler.
  Tracer(IOLoop& loop, OwnWrites& writes, ReadHandler on_read = {});

  /// The shim beside this executable, in a build folder or an installation.
  static const std::optional<std::string>& shim();

  /// Makes processes with this environment report here.
  void instrument(std::map<std::string, std::string>& environment) const;

  /// Handles the reports that have arrived.
  void drain() { mailbox_.drain(); }

 private:
  void handle(std::string_view message);

  OwnWrites& writes_;
  ReadHandler on_read_;
  Mailbox mailbox_;
};

}  // namespace reloader
