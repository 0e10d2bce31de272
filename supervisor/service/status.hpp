#pragma once

#include <span>

#include "supervisor/event.hpp"
#include "supervisor/service/lifecycle.hpp"

namespace reloader {

// What a lifecycle's state means to someone outside.

/// What the lifecycle does not know.
struct Circumstances {
  bool is_obstructed = false;  ///< The next child cannot be started.
  bool is_outdated = false;    ///< By a change that nothing can act on.
  bool is_late = false;        ///< The ready timeout has passed.
};

Status::Phase phase_of(const lifecycle::State& state);
Status::Outlook outlook_of(const lifecycle::State& state, const Circumstances& circumstances);

/// Whether `reloader wait` has its answer for these services: one has failed, or none is on its way.
bool is_wait_over(std::span<const Status> statuses);

}  // namespace reloader
