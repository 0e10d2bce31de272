#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "supervisor/changes/debounce.hpp"
#include "supervisor/event.hpp"
#include "watcher/rules/explain.hpp"

namespace reloader {

class StandbyWatch;

/// All that a service has to do with files. This one watches none, as a smoke run wants it.
class Feed : Immovable {
 public:
  struct Item {
    std::string path;  ///< Empty for what the build has written, which needs no mention.
    Demand demand;
    bool is_deferred = false;  ///< It may be part of a loop, so it waits for a release.
  };
  struct News {
    std::vector<Item> items;
    bool releases_deferred = false;
    std::vector<event::Notice> notices;
  };
  /// What the service is doing.
  enum class Step {
    building,
    built,
    build_failed,
    build_cancelled,
    spawning,
    ready,
    exited_well,
    failed,
    stopping,
    gone,
    signalling,
    restart_requested,
    at_rest,
  };
  struct Trouble {
    std::optional<std::string>
        obstacle;  ///< Why the next child has not been able to start for more than a moment.
    std::optional<std::string>
        outdated;  ///< Why the running child is old, if nothing is under way to replace it.
  };

  virtual ~Feed() = default;

  /// The settings have changed. `replayed` are earlier changes, to be judged again by the new rules.
  virtual void reconfigure(const std::vector<std::string>& /*replayed*/) {}
  virtual void observe(Step /*step*/) {}
  virtual void prepare_child(Environment& /*environment*/) {}
  virtual void prepare_build(Environment& /*environment*/) {}
  virtual void on_spawned(pid_t /*keeper*/) {}

  virtual StandbyWatch* standbys() { return nullptr; }

  virtual bool is_armed() const { return true; }
  /// With `look_first`, the events that have come are worked through before.
  virtual News take_news(bool /*look_first*/) { return {}; }
  /// Makes the next news and assessment wait for nothing but unfinished files.
  virtual void hurry() {}
  /// Whether a watched file is still being written or looked at.
  virtual bool has_open_questions() { return false; }
  /// `to_start` is whether the next step is to start the child, not to build it.
  virtual Debounce::Assessment assess(bool /*to_start*/) { return {Calm::settled, std::nullopt}; }
  virtual Trouble trouble() const { return {}; }

  virtual std::vector<std::string> files() const { return {}; }
  /// Nothing if the settings tell all that there is to know of it.
  virtual std::optional<Explanation> explain(const std::string& /*path*/) const { return std::nullopt; }
};

}  // namespace reloader
