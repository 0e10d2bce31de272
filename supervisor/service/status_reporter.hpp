#pragma once

#include <optional>
#include <string>

#include "supervisor/event.hpp"
#include "supervisor/service/changed_paths.hpp"
#include "supervisor/service/generation.hpp"
#include "supervisor/service/lifecycle.hpp"

namespace reloader {

/// Emits one service's events, and keeps its status, with the cause and result of the last restart.
class StatusReporter {
 public:
  StatusReporter(const ServiceSettings& settings, const lifecycle::State& state, Observer emit);

  void emit(decltype(Event::what) what) const { emit_({settings_.name, state_.generation, std::move(what)}); }
  void notify(event::Notice::Level level, const std::string& text) const { emit(event::Notice{level, text}); }

  void add_cause(const std::string& path) { unannounced_.add(path); }
  void set_cause(const std::string& cause) { other_cause_ = cause; }
  /// The changed files so far belong to what has been announced already.
  void drop_causes() { unannounced_ = {}; }
  /// Emits the causes that have gathered, if there are any.
  void announce(event::Changed::Action action);
  bool is_first_start() const { return cause_.empty(); }

  void set_result(std::string result, std::string output = {});
  /// `step` is "the build", or names a rule's command.
  void tell_build_end(const OneShot::Result& result, std::string_view step, Duration elapsed,
                      bool old_code_runs);
  void tell_ready(const Generation& child, Duration elapsed, const std::optional<std::string>& outdated);
  void tell_late(const Generation& child);
  void tell_own_reloader(const Generation& child);
  void tell_exit(const Generation& child, const ExitStatus& status);
  void tell_gone(const Generation& child, bool was_stopped);
  void tell_signalled(int signal, std::vector<std::string> assets);
  bool has_been_ready() const { return has_been_ready_; }

  struct Facts {
    const Generation* child;
    std::optional<std::string> obstacle;  ///< Why the next child cannot be started.
    std::optional<std::string>
        outdated;  ///< Why the running child is old, if nothing is under way to replace it.
  };
  /// Emits the status if it differs from the last.
  void publish(const Facts& facts);
  const Status& status() const { return status_; }

 private:
  const ServiceSettings& settings_;
  const lifecycle::State& state_;
  Observer emit_;
  ChangedPaths unannounced_;
  std::string other_cause_;
  std::string cause_;
  std::string result_;
  std::string output_;
  std::optional<std::string> obstacle_;
  std::optional<std::string> own_reloader_;
  bool is_queued_ = false;
  bool has_been_ready_ = false;
  Status status_;
};

}  // namespace reloader
