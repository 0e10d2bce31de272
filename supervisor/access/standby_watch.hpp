#pragma once

#include <deque>
#include <memory>

#include "supervisor/access/footprint.hpp"
#include "supervisor/access/observer.hpp"
#include "supervisor/access/shared_memory.hpp"
#include "supervisor/shim/berth.hpp"

namespace reloader {

/// Tells a service's standbys where to park, judges whether one is as good as a cold start, and releases it.
class StandbyWatch : Immovable {
 public:
  StandbyWatch(Tracer& tracer, const ServiceSettings& settings, JobObserver& jobs);

  /// Later standbys park before this file, until many others have been edited.
  void note_edit(const std::string& path);
  /// Whether the shim could hold a standby back, by all that the child has done.
  bool can_park() const { return jobs_.sees_all_of(JobKind::child); }
  const std::optional<std::string>& blindness() const { return jobs_.visibility_of_child().blindness(); }
  /// Makes the processes with this environment the next standby. It also parks before `changed_file`.
  void prepare(Environment& environment, const std::string& changed_file);

  /// A quick look, which can only condemn it.
  bool has_read_any(const std::vector<std::string>& paths);
  /// Why the standby is no good, if it is not. To be asked last of all. Throws for a bad env file.
  std::optional<std::string> find_objection(const std::vector<pid_t>& processes);
  /// To be called at each start, after the observer has begun it.
  void on_spawn() { released_run_.reset(); }
  /// Makes it the child. Returns what it was parked before; nothing if it was still booting.
  std::string release();
  void forget() { next_.reset(); }

 private:
  struct Standby {
    SharedMemory memory{sizeof(shim::Berth)};
    shim::Berth& berth = *static_cast<shim::Berth*>(memory.get());
    Environment settings;
    std::optional<std::string> executable;
    Footprint footprint;
    Visibility visibility;
    std::vector<Access> accesses;
  };

  void on_access(const Access& access);

  Tracer& tracer_;
  const ServiceSettings& settings_;
  JobObserver& jobs_;
  std::deque<std::string> edited_;  ///< The latest first.
  std::unique_ptr<Standby> next_;
  std::uint16_t run_ = 0;
  std::optional<std::uint16_t> released_run_;
  Tracer::Channel channel_;
};

}  // namespace reloader
