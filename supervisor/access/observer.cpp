#include "supervisor/access/observer.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/file_kinds.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;
using shim::Kind;

/// A child that has run this long is no longer taken to be failing.
constexpr Duration kEstablished = 2s;
/// What a child reads later than this, or after it is ready, is data that it serves.
constexpr Duration kLongestStart = 10s;

}  // namespace

JobObserver::JobObserver(IOLoop& loop, Watching& watching, const ServiceSettings& settings,
                         Subscription& subscription, Notifier notify)
    : loop_(loop),
      watching_(watching),
      settings_(settings),
      subscription_(subscription),
      notify_(std::move(notify)),
      child_channel_(
          watching.tracer, [this](const Access& access) { on_access(JobKind::child, access); },
          [this] {
            run_of(JobKind::child).visibility.give_up("it has used files faster than they could be noted");
          }),
      build_channel_(
          watching.tracer, [this](const Access& access) { on_access(JobKind::build, access); },
          [this] {
            run_of(JobKind::build)
                .visibility.give_up("the build has used files faster than they could be noted");
          }) {
  configure();
}

void JobObserver::configure() {
  inputs_.configure();
  code_.configure();
  find_go_inputs();
}

void JobObserver::on_news() {
  if (!when_armed_ || !subscription_.is_armed()) return;
  const auto [notice, since] = *std::exchange(when_armed_, std::nullopt);
  notify_(notice.level, notice.text);
  if (!is_on_fallback_) return;
  for (const std::string& path : subscription_.files()) {
    if (inspect_target(path).changed > since)
      subscription_.report({.path = path, .real = real_path_or_same(path), .is_in_tree = true});
  }
}

void JobObserver::begin(JobKind job) {
  watching_.tracer.drain();
  Run& run = run_of(job);
  ++run.number;
  run.visibility = {};
  inputs_.begin_run(job);
  run.began = WallClock::now();
  if (!go_modules_.empty() && job == JobKind::child && !settings_.child.build) find_go_inputs();
  if (job == JobKind::build) return;
  code_.on_spawn();
  running_since_ = loop_.time();
  is_ready_ = false;
  look_timer_.call_later(20ms, [this] { keep_looking(); });
}

void JobObserver::instrument(JobKind job, Environment& environment) {
  const auto value_of = [&](const char* name) {
    return environment.contains(name) ? environment.at(name) : "";
  };
  if (job == JobKind::child) library_path_ = value_of("LD_LIBRARY_PATH");
  if (const std::string prefix = value_of("PYTHONPYCACHEPREFIX"); !prefix.empty())
    python_cache_.add_prefix(absolute_path(prefix, settings_.child.command.folder));
  Run& run = run_of(job);
  if (!settings_.child.preload) {
    run.visibility.give_up("--no-preload is given");
  } else if (!(job == JobKind::child ? child_channel_ : build_channel_).instrument(environment, run.number)) {
    run.visibility.give_up("the preloaded library is not installed beside reloader, or cannot work here");
  }
}

void JobObserver::adopt_standby(WallTime began) {
  run_of(JobKind::child).began = began;
  inputs_.backdate(JobKind::child, began);
}

void JobObserver::adopt(Access access, bool is_of_child) {
  access.run = run_of(JobKind::child).number;
  if (!is_of_child) --access.run;
  on_access(JobKind::child, access);
}

void JobObserver::on_ready() {
  look();
  is_ready_ = true;
  for (const pid_t pid : processes()) run_of(JobKind::child).visibility.check_script(pid);
  note_blindness(JobKind::child);
}

void JobObserver::on_child_ended(bool succeeded) {
  watching_.tracer.drain();
  Run& run = run_of(JobKind::child);
  if (succeeded && !processes().empty()) return;  // It has left a daemon to do its work.
  run.visibility.conclude();
  running_since_.reset();
  look_timer_.cancel();
  if (succeeded) return note_blindness(JobKind::child);
  inputs_.on_failure(JobKind::child);
  code_.on_failure(library_path_, run.began);
  run.trouble = "the child has failed";
  choose_trees();
}

void JobObserver::on_build_ended(bool succeeded) {
  watching_.tracer.drain();
  Run& run = run_of(JobKind::build);
  run.visibility.conclude();
  if (!go_modules_.empty()) find_go_inputs();
  const std::optional<std::string>& blindness = run.visibility.blindness();
  const bool would_follow = settings_.child.preload && !settings_.child.trace && !settings_.is_narrowed();
  if (blindness && would_follow && go_modules_.empty() && !std::exchange(has_told_of_build_, true))
    notify_(Level::info,
            "in the build, " + *blindness +
                "; if it reads files that git ignores or that lie outside the project, name them in watch");
  if (succeeded) return note_blindness(JobKind::build);
  inputs_.on_failure(JobKind::build);
  run.trouble = "the build has failed";
  choose_trees();
}

void JobObserver::on_change(const Change& change) {
  python_cache_.mark_stale(change.path);
  python_cache_.mark_stale(change.real);
  if (is_one_of(name_of(change.path), "go.mod go.work")) find_go_inputs();
}

bool JobObserver::is_watched_anyway(const Change& change) const {
  const std::string& path = change.path;
  const bool is_root =
      change.is_module && !inputs_.has(change) && !code_.is_loaded(path) && !code_.is_left_over(path);
  return change.is_in_tree || code_.is_declared(path) || is_root ||
         std::ranges::count(settings_.trees.watch, path) > 0;
}

bool JobObserver::has_old_version(JobKind job, const Change& change) {
  using Use = Inputs::Use;
  const Use use = inputs_.use_by(job, change);
  // A build that has nothing to do need not look at what it has once been made from.
  if (job == JobKind::build) return use == Use::old_version || use == Use::earlier;
  if (use == Use::old_version || code_.is_loaded(change.path)) return true;
  if (!code_.is_left_over(change.path)) return use == Use::earlier && !(running_since_ && sees_all_of(job));
  if (!running_since_) return true;
  const std::set<std::string> executables = look();
  return code_.is_loaded(change.path) ? !executables.contains(change.real) : executables.empty();
}

std::optional<std::string> JobObserver::reason_for(const std::string& path) const {
  if (auto reason = inputs_.reason_for(path)) return reason;
  if (code_.is_loaded(path) || code_.is_loaded(real_path_or_same(path))) return "the child has loaded it";
  const auto has = [&](const std::string& module) {
    return is_within(path, module) && !is_within(path, settings_.trees.project_root);
  };
  return std::ranges::any_of(go_modules_, has) && subscription_.is_in_trees(path)
             ? std::optional<std::string>("go.mod or go.work names its folder")
             : std::nullopt;
}

void JobObserver::on_access(JobKind job, const Access& access) {
  watching_.outputs.note(access, {this, job == JobKind::build});
  Run& run = run_of(job);
  // gunicorn listens before its workers load the application.
  const bool at_start = (!is_ready_ || access.from_new_worker) && running_since_ &&
                        loop_.time() - *running_since_ < kLongestStart;
  if (access.kind == Kind::will_write && is_settings(access.path) &&
      is_within(access.path, settings_.trees.project_root)) {
    const bool is_default =
        job == JobKind::child && at_start && !watching_.outputs.has_written(this, access.path);
    if (is_default) defaults_.insert(access.path);
    if (!is_default) defaults_.erase(access.path);
  }
  // A daemon of an earlier build works for this one.
  if (access.kind >= Kind::will_write || (access.run != run.number && job == JobKind::child)) return;
  run.visibility.note(access);
  if (access.kind != Kind::started && access.kind < Kind::read) return;
  if (access.path.ends_with(".pyc")) return note_bytecode(access);
  if (access.path.ends_with(".py")) python_cache_.note_source(access.path);
  const bool was_written =
      watching_.outputs.has_written(this, access.path) && !defaults_.contains(access.path);
  inputs_.note(access, {job, at_start, was_written, run.visibility.program_of(access.pid)});
}

/// A cache may have gone stale while nobody was watching.
void JobObserver::note_bytecode(const Access& access) {
  const std::optional<std::string> source = python_cache_.note_bytecode(access.path);
  if (!source || access.kind != Kind::read ||
      !is_wrongly_trusted(access.path, access.file, inspect_target(*source)))
    return;
  subscription_.report({.path = *source, .real = real_path_or_same(*source), .is_in_tree = true});
}

std::set<std::string> JobObserver::look() {
  watching_.tracer.drain();
  std::set<std::string> executables;
  const std::vector<pid_t> pids = processes();
  for (const pid_t pid : pids) {
    const auto code = procfs::code_of(pid);
    run_of(JobKind::child).visibility.inspect_process(pid, code);
    for (const procfs::CodeFile& file : code.value_or(std::vector<procfs::CodeFile>())) {
      if (file.is_executable && !file.deleted) executables.insert(file.path);
      if (!is_shim(file.path)) code_.note_mapped(file);
    }
  }
  if (!sees_all_of(JobKind::child)) watching_.outputs.claim_open_files(pids, {this, false});
  return executables;
}

/// Libraries are loaded and programs started at any time, though mostly at the start.
void JobObserver::keep_looking() {
  look();
  if (!keeper_ || !running_since_) return;
  Visibility& visibility = run_of(JobKind::child).visibility;
  const Duration age = loop_.time() - *running_since_;
  if (age >= kEstablished && age < 2 * kEstablished) {
    for (const pid_t pid : processes()) visibility.check_script(pid);
  }
  if (visibility.blindness() || age >= kEstablished) note_blindness(JobKind::child);
  look_timer_.call_later(std::clamp<Duration>(age, 20ms, 2s), [this] { keep_looking(); });
}

void JobObserver::note_blindness(JobKind job) {
  Run& run = run_of(job);
  const std::optional<std::string>& blindness = run.visibility.blindness();
  if (!blindness && !run.visibility.is_complete()) return;  // Not known yet.
  run.trouble =
      blindness ? std::optional(*blindness + ", so --trace cannot see what it reads") : std::nullopt;
  choose_trees();
}

void JobObserver::find_go_inputs() {
  const Command& command = settings_.child.build ? *settings_.child.build : settings_.child.command;
  const GoProject project = settings_.is_narrowed() ? GoProject() : find_go_project(command.folder);
  go_modules_ = project.modules;
  choose_trees();
  // Until the trees are armed it is not known what they leave out. A prebuilt executable is made of itself
  // alone.
  if (!subscription_.is_armed() || (!settings_.child.build && runs_prebuilt_executable(settings_))) return;
  for (const std::string& manifest : project.manifests) inputs_.add_for_build(manifest, "Go module");
  for (const std::string& module : project.modules) {
    for (const std::string& source : go_sources_below(module)) {
      std::vector<std::string> paths = go_embeds_.of(source);
      paths.push_back(source);
      std::erase_if(paths, [this](const std::string& path) { return subscription_.is_in_trees(path); });
      for (const std::string& path : paths) inputs_.add_for_build(path, "Go module");
    }
  }
}

void JobObserver::choose_trees() {
  const Run& troubled = runs_[0].trouble ? runs_[0] : runs_[1];
  const std::optional<std::string>& trouble = troubled.trouble;
  const bool falls_back = trouble && settings_.child.trace && settings_.watches_default_tree;
  if (std::exchange(is_on_fallback_, falls_back) != falls_back) {
    const event::Notice notice = falls_back
                                     ? event::Notice{Level::info, *trouble + "; watching the whole project"}
                                     : event::Notice{Level::detail, "watching only traced files again"};
    // What a failed job has changed on its way is no reason to run it again.
    when_armed_.emplace(notice, troubled.visibility.blindness() ? troubled.began : WallClock::now());
  }
  WatchSpec spec = settings_.watch_spec(falls_back);
  for (const std::string& module : go_modules_) {
    if (!spec.watch.empty() && !is_within(module, spec.project_root) && !is_within(spec.project_root, module))
      spec.watch.push_back(module);
  }
  if (trees_ != spec) subscription_.watch_trees(trees_.emplace(std::move(spec)));
}

}  // namespace reloader
