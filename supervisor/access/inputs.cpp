#include "supervisor/access/inputs.hpp"

#include <fmt/format.h>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/file_kinds.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {
namespace {

using shim::Kind;

constexpr std::size_t kMostInputs = Walk::kMostFiles;
constexpr std::size_t kMostHashedInputs = 4096;
constexpr std::size_t kMostInVain = 4096;
}  // namespace

void Inputs::configure() {
  const std::string& root = settings_.trees.project_root;
  const auto tree = find_work_tree(root);
  const std::string home = real_path_or_same(environment_value("HOME").value_or("/"));
  // A home folder that is kept in git is no workspace.
  places_ = {root, tree && tree->top != home ? tree->top : root, home,
             environment_value("TMPDIR").value_or("/tmp"), settings_.child.trace};
  ignore_ = compile_patterns(settings_.trees.ignore);
  adds_inputs_ = settings_.child.trace || !settings_.is_narrowed();
  std::erase_if(files_, [this](const auto& item) {
    const bool goes = !adds_inputs_ || is_ignored(item.first);
    if (goes) subscription_.unwatch_file(item.first);
    return goes;
  });
  if (!adds_inputs_) subscription_.stop_seeking();
}

void Inputs::begin_run(JobKind job) {
  Run& run = runs_.at(index(job));
  run = {run.number + 1, WallClock::now(), false, {}};
  if (job == JobKind::child) subscription_.stop_seeking();
}

void Inputs::note(const Access& access, const Circumstances& circumstances) {
  if (!adds_inputs_) return;
  const std::string& path = access.path;
  if (is_within(path, places_.workspace) && dependency_folder_of(path).empty() &&
      (access.kind == Kind::listed || is_prose(shorten(path, places_.project_root))))
    prose_and_folders_.insert(real_path_or_same(path));

  const bool by_build = circumstances.job == JobKind::build;
  const Relevance relevance =
      relevance_of({access.kind, path, by_build, access.from_javascript, circumstances.at_start,
                    circumstances.was_written, access.is_import},
                   places_);
  if (relevance == Relevance::none || path == settings_.trees.config_file || is_ignored(path)) return;
  Run& run = runs_.at(index(circumstances.job));
  const bool is_listing = access.kind == Kind::listed;
  if (relevance == Relevance::after_failure) {
    if (run.in_vain.size() == 2 * kMostInVain)
      run.in_vain.erase(run.in_vain.begin(), run.in_vain.end() - kMostInVain);
    run.in_vain.emplace_back(
        path, is_listing ? std::optional(Listed{access.file.changed, access.listed_at}) : std::nullopt);
  } else if (is_listing) {
    add_listed(path, {access.file.changed, access.listed_at, access.from_javascript || by_build, true});
  } else if (access.kind == Kind::missing) {
    add_missing(path, run);
  } else if (access.file.kind == FileKind::file) {
    add_file(access, circumstances);
  }
}

void Inputs::add_for_build(const std::string& path, const std::string& program) {
  const JobKind job = settings_.child.build ? JobKind::build : JobKind::child;
  note({Kind::read, 0, 0, false, path, inspect_target(path)}, {job, true, false, program});
}

void Inputs::on_failure(JobKind job) {
  Run& run = runs_.at(index(job));
  run.has_failed = true;
  for (const auto& [path, listed] : std::exchange(run.in_vain, {})) {
    if (listed) {
      add_listed(path, *listed);
    } else {
      add_missing(path, run);
    }
  }
}

Inputs::Use Inputs::use_by(JobKind job, const Change& change) const {
  const Input* input = find(change);
  if (input == nullptr) {
    const bool was_sought = change.what == Change::What::created && !change.is_in_tree && !change.is_module &&
                            !is_ignored(change.path);
    return was_sought && (job == JobKind::child || runs_.at(index(job)).has_failed) ? Use::old_version
                                                                                    : Use::none;
  }
  const Reading& reading = input->by.at(index(job));
  if (reading.run == 0) return Use::none;
  if (reading.run != runs_.at(index(job)).number) return Use::earlier;
  return inspect_target(change.path).stamp == reading.stamp ? Use::latest_version : Use::old_version;
}

bool Inputs::has_looked_at_prose(const Change& change) const {
  const bool is_edit = change.what == Change::What::written;
  return prose_and_folders_.contains(change.real) ||
         (!is_edit && prose_and_folders_.contains(std::string(parent_of(change.real))));
}

std::optional<std::string> Inputs::reason_for(const std::string& path) const {
  const Input* input = find({path, real_path_or_same(path)});
  if (input == nullptr) return std::nullopt;
  if (input->pid == 0) return "part of a " + input->program;
  const bool by_child = input->by.at(index(JobKind::child)).run != 0;
  return fmt::format("read by {}, pid {}, {}", input->program, input->pid,
                     !by_child         ? "in the build"
                     : input->at_start ? "at start"
                                       : "while running");
}

std::optional<std::string> Inputs::latest_source() const {
  std::optional<std::string> latest;
  WallTime saved;
  for (const auto& [path, input] : files_) {
    if (!is_within(path, places_.workspace) || !is_code(path) || !dependency_folder_of(path).empty())
      continue;
    if (const WallTime modified = inspect_target(path).modified; modified > saved) {
      saved = modified;
      latest = path;
    }
  }
  return latest;
}

const Inputs::Input* Inputs::find(const Change& change) const {
  auto found = files_.find(change.path);
  if (found == files_.end()) found = files_.find(change.real);
  return found != files_.end() ? &found->second : nullptr;
}

bool Inputs::is_ignored(std::string_view path) const {
  if (settings_.trees.ignore.empty()) return false;
  std::string_view top = places_.project_root;
  while (!is_within(path, top)) top = parent_of(top);
  return ignore_.covers(path, top);
}

void Inputs::add_file(const Access& access, const Circumstances& circumstances) {
  const std::string& path = access.path;
  if (files_.size() >= kMostInputs || (circumstances.was_written && !exists(path))) return;
  const Run& run = runs_.at(index(circumstances.job));
  Input& input = files_[path];
  Reading& reading = input.by.at(index(circumstances.job));
  if (reading.run == run.number) return;  // The first version that it has got is the oldest.
  reading = {run.number, access.file.stamp};
  if (circumstances.job == JobKind::child || input.by.at(index(JobKind::child)).run == 0)
    input = {input.by, circumstances.program, access.pid, circumstances.at_start};

  const std::string_view dependencies = dependency_folder_of(path);
  if (!subscription_.watch_file(path, reading.stamp,
                                dependencies.empty() && files_.size() <= kMostHashedInputs))
    report_if_changed_in(run, path, exists(path) ? Change::What::written : Change::What::removed);
  // An installer swaps a package by renaming its folder, which gives no event further down.
  if (dependencies.empty() || parent_of(path) == last_dependency_folder_) return;
  last_dependency_folder_ = parent_of(path);
  for (std::string_view folder = parent_of(path); folder.size() >= dependencies.size();
       folder = parent_of(folder))
    subscription_.watch_way_through(std::string(folder));
}

void Inputs::add_missing(const std::string& path, const Run& run) {
  if (!subscription_.watch_for(path)) report_if_changed_in(run, path, Change::What::created);
}

void Inputs::add_listed(const std::string& folder, const Listed& listed) {
  Listed& known = listed_[folder];
  known.by_javascript = known.by_javascript || listed.by_javascript;
  known.always = known.always || listed.always;
  if (std::exchange(known.seen, listed.seen) == listed.seen) return;
  subscription_.watch_for_new_names(
      folder, listed.seen, listed.at, [this, folder, &known](std::string_view name) {
        if (!adds_inputs_ || match_builtin({folder, name}) != nullptr ||
            match_builtin({folder, name, true}) != nullptr)
          return false;
        if (known.always && matters_if_new(folder, name, known.by_javascript)) return true;
        // Python finds a package by listing the folders on its path, and prefers it to a module of that name.
        const std::string path = join_path(folder, name);
        return (runs_[0].has_failed || runs_[1].has_failed || is_file(path + ".py")) &&
               extension_of(name).empty() && is_folder(path);
      });
}

/// A job in a chroot or a sandbox sees other files than we do, and that is no change.
void Inputs::report_if_changed_in(const Run& run, const std::string& path, Change::What what) {
  if (last_change_at(path) < run.began - kClockGrain) return;
  const std::string real = real_path_or_same(path);
  // In a tree the watcher has seen it too.
  if (!subscription_.is_in_trees(real)) subscription_.report({path, real, what});
}

}  // namespace reloader
