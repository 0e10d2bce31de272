#include "supervisor/event.hpp"

#include <fmt/format.h>

namespace reloader {

std::string format_duration(Duration duration) {
  const double milliseconds = to_milliseconds(duration);
  if (duration < 1s) return fmt::format("{:.0f} ms", milliseconds);
  return fmt::format("{:.{}f} s", milliseconds / 1000, duration % 1s == 0s ? 0 : 1);
}

std::string_view name_of(Status::Phase phase) {
  switch (phase) {
    case Status::Phase::waiting: return "waiting";
    case Status::Phase::building: return "building";
    case Status::Phase::starting: return "starting";
    case Status::Phase::ready: return "ready";
    case Status::Phase::restarting: return "restarting";
    case Status::Phase::exited: return "exited";
    case Status::Phase::failed: return "failed";
    case Status::Phase::stopping: return "stopping";
    case Status::Phase::stopped: break;
  }
  return "stopped";
}

}  // namespace reloader
