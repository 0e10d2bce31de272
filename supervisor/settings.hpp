#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/process/command.hpp"
#include "supervisor/ready_spec.hpp"
#include "watcher/rules/selection.hpp"

namespace reloader {

/// What to do when the child exits by itself.
enum class ExitPolicy { wait, restart, quit };

/// Special treatment for some of the watched files.
struct Rule {
  enum class Then { restart, signal, browser, nothing };
  std::vector<UserPattern> match;
  std::optional<Command> run;
  Then then = Then::restart;
  bool operator==(const Rule&) const = default;
};

/// The settings that a running child is a result of. When they change, it is replaced.
struct ChildSettings {
  Command command;
  std::optional<Command> build;
  Environment env;
  std::vector<std::string> env_files;
  ReadySpec ready;
  std::vector<Endpoint> listen;
  std::optional<Endpoint> proxy;
  bool trace = false;
  bool preload = true;
  bool foreground = false;
  bool operator==(const ChildSettings&) const = default;

  /// Those of `listen` and `proxy`.
  std::vector<Endpoint> held_endpoints() const;
  /// Ours, then the files, then `env`. Reads the files anew, and throws UsageError if it cannot.
  Environment environment(std::vector<std::string>* warnings = nullptr) const;
  /// Whether it is ready once it has exited well.
  bool is_task() const { return std::holds_alternative<ready::Exit>(ready); }
};

/// Everything about one supervised command. All paths are absolute.
struct ServiceSettings {
  std::string name;  ///< Empty for a command that is no [service].
  ChildSettings child;
  std::vector<std::string> after;
  bool is_files_only_command = false;
  bool is_implied = false;  ///< Not asked for, but one that was comes after it.

  /// `watch` is empty both for `watch = []` and where the default tree applies.
  WatchSpec trees;
  bool watches_default_tree = true;
  std::vector<Rule> rules;
  std::optional<Duration> debounce;

  std::optional<Command> before_reload;
  int stop_signal = SIGTERM;
  Duration stop_timeout = 5s;
  std::optional<int> reload_signal;
  ExitPolicy on_success = ExitPolicy::wait;
  ExitPolicy on_failure = ExitPolicy::wait;
  bool queues = false;  ///< A change waits for the running command to exit.
  bool postpones = false;
  bool warms = false;
  Duration ready_timeout = 30s;
  bool has_ready_timeout = false;  ///< The user has set it. Else a task may take as long as it likes.
  bool live_reload = true;
  bool operator==(const ServiceSettings&) const = default;

  /// The trees to walk. With --trace the default one is only a fallback.
  WatchSpec watch_spec(bool trace_is_blind) const;
  /// Whether the user has said what to watch, so that nothing else is to be added.
  bool is_narrowed() const { return !watches_default_tree || !trees.extensions.empty(); }
  /// The name; or else that of the program, with its script if it is npm or the like: "npm:dev".
  std::string title() const;
  /// What it is known by among all that run in the project, in words.
  std::string identity() const { return name.empty() ? child.command.text() : "the service " + name; }
  bool answers_to(std::string_view called) const;
};

}  // namespace reloader
