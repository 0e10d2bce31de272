#pragma once

#include <deque>
#include <optional>

#include "supervisor/process/task.hpp"

namespace reloader {

/// Runs the commands that changes have asked for: rules' commands in the order asked, then the build.
/// A command stays owed until it has succeeded.
class Builder {
 public:
  struct Handlers {
    std::function<JobSpec(const Command&)> make_spec;
    std::function<void(const Command&)> on_step;
    std::function<void(const Task::Result&)> on_done;
  };

  Builder(Host& host, Task::Leftovers leftovers, Handlers handlers)
      : host_(host), leftovers_(leftovers), handlers_(std::move(handlers)) {}

  void owe_task(const Command& command);
  void owe_build(const std::optional<Command>& build) { build_ = build; }
  void forget_tasks() { tasks_.clear(); }

  /// Calls on_done from the loop, even if nothing is owed.
  void start();
  void cancel();
  void kill();

 private:
  void run_next();
  void on_step_done(const Command& command, const Task::Result& result);

  Host& host_;
  Task::Leftovers leftovers_;
  Handlers handlers_;
  std::deque<Command> tasks_;
  std::optional<Command> build_;
  std::optional<Task> running_;
  Timer nothing_to_do_{host_.loop};
};

}  // namespace reloader
