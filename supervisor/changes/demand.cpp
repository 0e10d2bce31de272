#include "supervisor/changes/demand.hpp"

#include <algorithm>

namespace reloader {

void Steps::add(const Steps& more) {
  for (const Command& task : more.tasks) {
    if (std::ranges::count(tasks, task) == 0) tasks.push_back(task);
  }
  build = build || more.build;
}

void Demand::add(const Demand& more) {
  effect = std::max(effect, more.effect);
  if (more.steps) add(*more.steps);
  refresh = refresh || more.refresh;
}

}  // namespace reloader
