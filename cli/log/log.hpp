#pragma once

#include <memory>

#include "cli/config/options.hpp"
#include "supervisor/event.hpp"
#include "supervisor/terminal/console.hpp"

namespace spdlog {
class logger;
}

namespace reloader {

/// Writes the event stream to stderr, as text or as JSON.
class Log {
 public:
  Log(Console& console, const ProcessSettings& settings, bool is_watching);

  void configure(const ProcessSettings& settings);
  void clear_screen();
  void observe(const Event& event);

 private:
  Console& console_;
  bool is_watching_;
  ProcessSettings settings_;
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace reloader
