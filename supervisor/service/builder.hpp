#pragma once

#include <optional>

#include "supervisor/process/one_shot.hpp"

namespace reloader {

/// Runs commands one after another, until one fails.
class Builder {
 public:
  struct Handlers {
    std::function<JobSpec(const Command&)> make_spec;
    std::function<void(const Command&)> on_step;
    /// Gets the result of the last that has run, and how many have succeeded.
    std::function<void(const OneShot::Result&, std::size_t)> on_done;
  };

  Builder(Host& host, OneShot::Leftovers leftovers, Handlers handlers)
      : host_(host), leftovers_(leftovers), handlers_(std::move(handlers)) {}

  /// Calls on_done from the loop, even if there is no command.
  void start(std::vector<Command> commands);
  void cancel();
  void kill();

 private:
  void run_next();
  void on_step_done(const OneShot::Result& result);

  Host& host_;
  OneShot::Leftovers leftovers_;
  Handlers handlers_;
  std::vector<Command> commands_;
  std::size_t done_ = 0;
  std::optional<OneShot> running_;
  Timer nothing_to_do_{host_.loop};
};

}  // namespace reloader
