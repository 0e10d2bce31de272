#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "supervisor/access/go_modules.hpp"
#include "supervisor/access/inputs.hpp"
#include "supervisor/access/loaded_code.hpp"
#include "supervisor/access/outputs.hpp"
#include "supervisor/access/python_cache.hpp"
#include "supervisor/access/visibility.hpp"
#include "supervisor/event.hpp"

namespace reloader {

/// What all services of one supervisor share for watching.
struct Watching {
  Watching(IOLoop& loop, Watcher& shared, const std::string& project_root)
      : watcher(shared), tracer(loop, project_root), outputs(loop, shared) {}

  Watcher& watcher;
  Tracer tracer;
  Outputs outputs;
};

/// Follows one service's child and builds, through the shim and /proc, and keeps its subscription in step
/// with what they turn out to be made of. Where --trace cannot know that, it has the whole tree watched.
class JobObserver : Immovable {
 public:
  JobObserver(IOLoop& loop, Watching& watching, const ServiceSettings& settings, Subscription& subscription,
              Notifier notify);

  /// Takes in new settings.
  void configure();
  /// To be called whenever the subscription has news.
  void on_news();

  void begin(JobKind job);
  void instrument(JobKind job, Environment& environment);
  void on_spawned(pid_t keeper) { keeper_ = keeper; }
  /// The child that has just begun was a standby since that time.
  void adopt_standby(WallTime began);
  /// Takes in a report of a standby, which may have become the child.
  void adopt(Access access, bool is_of_child);
  void on_ready();
  void on_child_ended(bool succeeded);
  void on_build_ended(bool succeeded);
  /// The file has changed, whoever did it and whatever follows.
  void on_change(const Change& change);

  /// Whether a changed file counts whoever has read it: it lies in a tree, or the settings name it.
  bool is_watched_anyway(const Change& change) const;
  /// Whether that job is, or may be, made of an older version of a changed file.
  bool has_old_version(JobKind job, const Change& change);
  /// Whether all that it has done in its latest run has been seen.
  bool sees_all_of(JobKind job) const {
    return runs_.at(static_cast<std::size_t>(job)).visibility.is_complete();
  }
  const Visibility& visibility_of_child() const { return runs_[0].visibility; }
  std::optional<std::string> reason_for(const std::string& path) const;

  const Inputs& inputs() const { return inputs_; }
  PythonCache& python_cache() { return python_cache_; }
  /// The parent of all the child's processes, until they are gone.
  std::optional<pid_t> keeper() const { return keeper_; }
  std::vector<pid_t> processes() const {
    return keeper_ ? procfs::descendants_of(*keeper_) : std::vector<pid_t>();
  }
  void on_child_gone() { keeper_.reset(); }

 private:
  struct Run {
    std::uint16_t number = 0;
    WallTime began;
    Visibility visibility;
    std::optional<std::string> trouble;  ///< Why --trace cannot rely on it.
  };

  Run& run_of(JobKind job) { return runs_.at(static_cast<std::size_t>(job)); }
  void on_access(JobKind job, const Access& access);
  void note_bytecode(const Access& access);
  /// Returns the running executables, which cannot have been written since they were started.
  std::set<std::string> look();
  void keep_looking();
  void note_blindness(JobKind job);
  void find_go_inputs();
  void choose_trees();

  IOLoop& loop_;
  Watching& watching_;
  const ServiceSettings& settings_;
  Subscription& subscription_;
  Notifier notify_;
  Inputs inputs_{settings_, subscription_};
  LoadedCode code_{settings_, subscription_};
  PythonCache python_cache_;
  std::array<Run, 2> runs_;
  std::optional<pid_t> keeper_;
  std::optional<TimePoint> running_since_;
  bool is_ready_ = false;
  std::string library_path_;
  /// Settings that the child has written just once, as it started: for people to edit, and so no data.
  std::set<std::string> defaults_;
  std::vector<std::string> go_modules_;
  GoEmbeds go_embeds_;
  bool has_told_of_build_ = false;
  std::optional<WatchSpec> trees_;
  bool is_on_fallback_ = false;
  /// What to say once new trees are armed, and since when a change in them may have been missed.
  std::optional<std::pair<event::Notice, WallTime>> when_armed_;
  Timer look_timer_{loop_};
  Tracer::Channel child_channel_;
  Tracer::Channel build_channel_;
};

}  // namespace reloader
