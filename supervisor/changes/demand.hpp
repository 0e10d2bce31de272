#pragma once

#include <optional>
#include <vector>

#include "supervisor/process/command.hpp"

namespace reloader {

/// What a change asks of the child. Each includes those before it.
enum class Effect {
  none,
  revive,  ///< Start it if it is not running.
  signal,
  restart,
};

/// What must run and succeed before a child starts: rules' commands in the order asked, then the build.
struct Steps {
  std::vector<Command> rule_commands;
  bool build = false;
  bool operator==(const Steps&) const = default;

  void add(const Steps& more);
};

/// What changes ask for.
struct Demand {
  Effect effect = Effect::none;
  std::optional<Steps> steps = {};
  bool refresh = false;  ///< Tell the browsers.
  bool operator==(const Demand&) const = default;

  void add(const Demand& more);
  void add(const Steps& more) { (steps ? *steps : steps.emplace()).add(more); }
};

/// How far the files have come to rest.
enum class Calm {
  unsettled,
  nearly,  ///< Enough to stop the old child, though not to start the new one.
  settled,
};

}  // namespace reloader
