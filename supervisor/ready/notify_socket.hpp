#pragma once

#include <string>
#include <string_view>

#include "loop/handles.hpp"

namespace reloader {

/// Receives datagrams from this user's processes on an abstract Unix socket, which leaves no file behind.
class NotifySocket {
 public:
  /// The socket's name is `prefix` and some random digits.
  NotifySocket(IOLoop& loop, std::string_view prefix, std::function<void(std::string_view)> on_message);

  const std::string& name() const { return name_; }
  /// Handles the messages that have arrived.
  void drain();

 private:
  std::function<void(std::string_view)> on_message_;
  std::string name_;
  WatchedFd socket_;
};

}  // namespace reloader
