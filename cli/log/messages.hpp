#pragma once

#include <string>

#include "supervisor/event.hpp"

namespace reloader {

struct Message {
  event::Notice::Level level;
  std::string text;
};

/// An event in words. `is_watching` is whether a change could still put a failure right.
Message describe(const Event& event, bool is_watching);

/// An event as one line of JSON. The names and fields are an interface: see reloader(7).
std::string to_json(const Event& event, const Message& message);

}  // namespace reloader
