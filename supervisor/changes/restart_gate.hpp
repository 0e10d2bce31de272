#pragma once

#include <optional>
#include <string>

#include "supervisor/access/authorship.hpp"
#include "supervisor/access/installers.hpp"
#include "supervisor/changes/debounce.hpp"

namespace reloader {

/// Finds out whether the files are fit to be acted on: none half-written, git and installers done, the
/// executable there. The debounce says what follows from that.
class RestartGate {
 public:
  RestartGate(const IOLoop& loop, const ServiceSettings& settings, Watcher& watcher,
              Subscription& subscription, Authorship& authorship);

  Debounce& debounce() { return debounce_; }
  /// Returns the name of an installer, if the change shows one at work that was not known.
  std::optional<std::string> on_change(const std::string& path);

  bool has_open_questions();
  Debounce::Assessment assess(bool to_start);
  /// What has kept the child from starting for more than a moment.
  std::optional<std::string> obstacle() const;

 private:
  bool is_held_from_outside();

  const IOLoop& loop_;
  const ServiceSettings& settings_;
  Watcher& watcher_;
  Subscription& subscription_;
  Authorship& authorship_;
  Debounce debounce_;
  std::optional<WorkTree> work_tree_;
  std::optional<Installer> installer_;
  TimePoint searched_for_installer_;
  std::optional<std::string> obstacle_;
  TimePoint obstructed_since_;
};

}  // namespace reloader
