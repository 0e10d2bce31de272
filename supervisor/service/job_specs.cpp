#include "supervisor/service/job_specs.hpp"

#include <fmt/format.h>

#include "supervisor/access/standby_watch.hpp"
#include "watcher/fs/stamp.hpp"

namespace reloader {

JobSpecs::JobSpecs(Surroundings surroundings) : surroundings_(std::move(surroundings)) {
  if (!surroundings_.is_smoke) folder_.emplace();
}

JobSpecs::~JobSpecs() {
  for (const char* job : {"child", "build"}) {
    if (folder_) folder_->remove(file_name_for(job));
  }
}

JobSpec JobSpecs::for_child(int generation, std::vector<int> sockets) {
  const ServiceSettings& settings = surroundings_.settings;
  JobSpec spec = for_build(settings.child.command);
  spec.environment = [this, generation] {
    Environment variables = environment_for(surroundings_.settings.child.command.folder, "child");
    childs_file_ = variables["RELOADER_CHANGED_FILE"];
    variables["RELOADER_GENERATION"] = std::to_string(generation);
    surroundings_.feed.prepare_child(variables);
    return variables;
  };
  spec.sockets = std::move(sockets);
  spec.input = has_own_terminal()       ? JobSpec::Input::own_terminal
               : surroundings_.is_smoke ? JobSpec::Input::none
                                        : JobSpec::Input::shared;
  spec.foreground = settings.child.foreground && spec.input == JobSpec::Input::shared;
  spec.needs_own_pid = !spec.sockets.empty() || settings.reload_signal || !settings.rules.empty();
  if (spec.foreground && !std::holds_alternative<ready::Log>(settings.child.ready)) spec.capture.reset();
  return spec;
}

JobSpec JobSpecs::for_standby(int generation, std::vector<int> sockets) {
  JobSpec spec = for_child(generation, std::move(sockets));
  spec.is_held = true;
  spec.environment = [this, generation] {
    Environment variables = surroundings_.settings.child.environment();
    variables.erase("RELOADER_CHANGED");
    variables["RELOADER_CHANGED_FILE"] = childs_file_;
    variables["RELOADER_GENERATION"] = std::to_string(generation);
    surroundings_.feed.standbys()->prepare(variables, childs_file_);
    return variables;
  };
  return spec;
}

JobSpec JobSpecs::for_build(const Command& command) {
  const auto environment = [this, folder = command.folder] {
    Environment variables = environment_for(folder, "build");
    surroundings_.feed.prepare_build(variables);
    return variables;
  };
  return {.command = command,
          .environment = environment,
          .lock = surroundings_.lock,
          .capture = label_.value_or(Label()),
          .on_output = surroundings_.on_output};
}

JobSpec JobSpecs::for_check(const std::string& command) const {
  const ChildSettings& child = surroundings_.settings.child;
  return {.command = {{command}, true, child.command.folder},
          .environment = [&child] { return child.environment(); },
          .lock = surroundings_.lock,
          .is_silent = true,
          .capture = Label()};
}

Environment JobSpecs::environment_for(const std::string& folder, std::string_view job) {
  std::vector<std::string> warnings;
  Environment variables = surroundings_.settings.child.environment(&warnings);
  for (const std::string& warning : warnings) {
    if (warnings_.insert(warning).second) surroundings_.notify(event::Notice::Level::warning, warning);
  }
  variables["RELOADER_CHANGED"] = surroundings_.changed.as_variable(folder);
  variables["RELOADER_CHANGED_FILE"] = write_changes(folder, job);
  return variables;
}

std::string JobSpecs::write_changes(const std::string& folder, std::string_view job) {
  return folder_ ? folder_->write(file_name_for(job), surroundings_.changed.as_lines(folder)) : "/dev/null";
}

/// The same in each run, so that those of an instance that was killed do not pile up.
std::string JobSpecs::file_name_for(std::string_view job) const {
  const ServiceSettings& settings = surroundings_.settings;
  return fmt::format("{}{:016x}.{}.changed", RuntimeFolder::prefix_for(settings.trees.project_root),
                     hash_text(settings.identity()), job);
}

}  // namespace reloader
