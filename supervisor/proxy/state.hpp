#pragma once

#include <string>

#include "loop/ioloop.hpp"
#include "supervisor/event.hpp"

namespace reloader {

/// What all of a proxy's connections go by.
struct ProxyState {
  Status status;
  std::string configured_host;
  Duration ready_timeout{};
  bool live_reload = true;
  /// "PAGE ASSETS". Pages reload when the first word changes, and swap stylesheets and images when the second
  /// does.
  std::string version;
  /// The version, and what else live.js reads from a message. Empty until a child has got ready or failed.
  std::string message;
  std::size_t waiting = 0;
  std::function<void(const std::string&)> log_refusal;
  Callback on_refused_by_server;
};

}  // namespace reloader
