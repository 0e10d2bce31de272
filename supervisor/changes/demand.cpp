#include "supervisor/changes/demand.hpp"

#include <algorithm>

namespace reloader {

void Steps::add(const Steps& more) {
  for (const Command& command : more.rule_commands) {
    if (std::ranges::count(rule_commands, command) == 0) rule_commands.push_back(command);
  }
  build = build || more.build;
}

void Demand::add(const Demand& more) {
  effect = std::max(effect, more.effect);
  if (more.steps) add(*more.steps);
  refresh = refresh || more.refresh;
}

}  // namespace reloader
