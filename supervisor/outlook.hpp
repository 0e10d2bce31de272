#pragma once

#include "supervisor/event.hpp"
#include "supervisor/lifecycle.hpp"

namespace reloader {

// How the lifecycle's state looks from outside.

Status::Phase phase_of(const lifecycle::State& state, bool exited_well);

struct Troubles {
  bool late;        ///< The ready timeout has passed.
  bool obstructed;  ///< The next child cannot be started.
  bool outdated;    ///< A change is known that the lifecycle has not been given.
};

Status::Outlook outlook_of(const lifecycle::State& state, const Troubles& troubles);

}  // namespace reloader
