#pragma once

#include <optional>
#include <set>
#include <string>

#include "supervisor/changes/feed.hpp"
#include "supervisor/instance/runtime_folder.hpp"
#include "supervisor/process/job.hpp"
#include "supervisor/service/changed_paths.hpp"

namespace reloader {

/// Says how one service's child, builds and hooks are started: their variables and their streams.
class JobSpecs : Immovable {
 public:
  struct Surroundings {
    const ServiceSettings& settings;
    const ChangedPaths& changed;
    Feed& feed;
    int lock;
    bool is_smoke;
    bool is_detached;
    Notifier notify;
    std::function<void(std::string_view)> on_output;
  };

  explicit JobSpecs(Surroundings surroundings);
  ~JobSpecs();

  /// With a label the service shares the screen, and gets a terminal of its own to read from.
  void set_label(std::optional<Label> label) { label_ = std::move(label); }
  bool has_own_terminal() const { return label_ || surroundings_.is_detached; }

  JobSpec for_child(int generation, std::vector<int> sockets);
  /// It is booted before anyone knows what will change, so it gets only the name of the file that will tell.
  JobSpec for_standby(int generation, std::vector<int> sockets);
  void write_changes_for_standby() { write_changes(surroundings_.settings.child.command.folder, "child"); }
  JobSpec for_build(const Command& command);
  /// For a command that tells whether the child is ready.
  JobSpec for_check(const std::string& command) const;

 private:
  Environment environment_for(const std::string& folder, std::string_view job);
  std::string write_changes(const std::string& folder, std::string_view job);
  std::string file_name_for(std::string_view job) const;

  Surroundings surroundings_;
  std::optional<Label> label_;
  std::optional<RuntimeFolder> folder_;
  std::string childs_file_;
  std::set<std::string> warnings_;
};

}  // namespace reloader
