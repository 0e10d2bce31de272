#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/changes/authorship.hpp"
#include "supervisor/event.hpp"

namespace reloader {

/// Finds out what each child loads, through /proc and the shim, and has that watched. Where --trace cannot
/// know, it has the whole tree watched instead.
class Footprint : Immovable {
 public:
  struct Handlers {
    Callback on_armed;
    /// For files that changed before it was known that they matter.
    std::function<void(const std::vector<Change>&)> on_missed;
    std::function<std::vector<pid_t>()> processes;
    Notifier notify;
  };

  Footprint(IOLoop& loop, const ServiceSettings& settings, Subscription& subscription, Authorship& authorship,
            Handlers handlers)
      : loop_(loop),
        settings_(settings),
        subscription_(subscription),
        authorship_(authorship),
        handlers_(std::move(handlers)) {}

  /// Starts watching, or takes in new settings.
  void configure();

  void on_spawn();
  /// Puts the child under the shim if --trace asks for that, or if `for_proof`.
  void prepare(Environment& environment, bool for_proof);
  void on_ready();
  void on_failure();

  /// Whether the running child has yet to load a changed file that only an earlier one did.
  bool has_not_loaded(const Change& change);
  /// Whether the child runs code that the shim cannot see into.
  bool is_opaque() const { return opaque_.has_value() || !Tracer::shim(); }
  void remove_bytecode_of(const std::string& source) const;

 private:
  Modules::Findings look();
  void keep_looking();
  void on_read(const std::string& path, WallTime changed);
  void report_missed(const std::string& path);
  void fall_back_to_tree(const std::string& reason, WallTime since);
  void leave_tree();

  IOLoop& loop_;
  const ServiceSettings& settings_;
  Subscription& subscription_;
  Authorship& authorship_;
  Handlers handlers_;
  Modules modules_{settings_, subscription_};
  std::optional<TimePoint> running_since_;
  WallTime spawned_at_;
  std::optional<std::string> opaque_;
  bool on_tree_ = false;
  std::string python_cache_;
  std::string library_path_;
  std::vector<Change> missed_;
  Timer look_timer_{loop_};
  Timer missed_timer_{loop_};
};

}  // namespace reloader
