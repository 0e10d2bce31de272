#pragma once

#include <string>

#include "supervisor/event.hpp"

namespace reloader {

struct Message {
  event::Notice::Level level;
  std::string text;
};

/// Whether the log has anything to say of an event.
inline bool is_news(const Event& event) {
  return !std::holds_alternative<Status>(event.what) && !std::holds_alternative<event::Output>(event.what);
}

/// An event in words. `is_watching` is whether a change could still put a failure right.
Message describe(const Event& event, bool is_watching);

/// The same as a line for people, with the name of its service.
std::string to_text(const Event& event, const Message& message);

/// An event as one line of JSON. The names and fields are an interface: see reloader(7).
std::string to_json(const Event& event, const Message& message);

}  // namespace reloader
