#include "supervisor/access/inputs.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "supervisor/access/elf.hpp"
#include "supervisor/access/python_cache.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;

/// A child that has run this long is no longer taken to be failing.
constexpr Duration kEstablished = 2s;

}  // namespace

void Footprint::configure() {
  modules_.reset();
  subscription_.watch_trees(settings_.watch_spec(on_tree_), handlers_.on_armed);
}

void Footprint::on_spawn() {
  authorship_.catch_up();
  authorship_.stop_tracing_child();
  modules_.on_spawn();
  missed_.clear();
  running_since_ = loop_.time();
  spawned_at_ = WallClock::now();
  look_timer_.call_later(20ms, [this] { keep_looking(); });
}

void Footprint::prepare(Environment& environment, bool for_proof) {
  const auto value_of = [&](const char* name) {
    return environment.contains(name) ? environment.at(name) : "";
  };
  const std::string cache = value_of("PYTHONPYCACHEPREFIX");
  python_cache_ = cache.empty() ? "" : absolute_path(cache, settings_.child.command.folder);
  library_path_ = value_of("LD_LIBRARY_PATH");
  if (settings_.child.trace) {
    authorship_.trace_child(environment,
                            [this](const std::string& path, WallTime changed) { on_read(path, changed); });
  } else if (for_proof) {
    authorship_.trace_child(environment, {});
  }
}

void Footprint::on_ready() {
  look();
  leave_tree();
}

void Footprint::on_failure() {
  running_since_.reset();
  look_timer_.cancel();
  for (const std::string& path : modules_.on_failure(library_path_)) {
    if (inspect_target(path).changed > spawned_at_) report_missed(path);
  }
  fall_back_to_tree("the child has failed", WallClock::now());
}

bool Footprint::has_not_loaded(const Change& change) {
  if (!change.is_module || !running_since_ || !modules_.is_left_over(change.path)) return false;
  const Modules::Findings findings = look();
  if (!modules_.is_left_over(change.path)) return findings.current.contains(change.real);
  return !findings.current.empty() && !subscription_.is_in_trees(change.real);
}

void Footprint::remove_bytecode_of(const std::string& source) const {
  remove_bytecode(source, python_cache_);
}

Modules::Findings Footprint::look() {
  const std::vector<pid_t> processes = handlers_.processes();
  Modules::Findings findings = modules_.discover(processes);
  authorship_.claim_open_files(processes, false);
  for (const std::string& path : findings.replaced) report_missed(path);
  if (!findings.current.empty()) opaque_ = findings.opaque;
  if (is_opaque()) {
    fall_back_to_tree(opaque_ ? std::string(name_of(*opaque_)) +
                                    " is static or written in Go, so --trace cannot see what it reads"
                              : "the library for --trace is not installed beside reloader",
                      spawned_at_);
  }
  return findings;
}

/// Libraries are loaded and logs opened at any time, though mostly at the start.
void Footprint::keep_looking() {
  if (look().current.empty() && handlers_.processes().empty()) return running_since_.reset();
  const Duration age = loop_.time() - running_since_.value_or(loop_.time());
  if (age >= kEstablished) leave_tree();
  look_timer_.call_later(std::clamp<Duration>(age, 20ms, 2s), [this] { keep_looking(); });
}

void Footprint::on_read(const std::string& path, WallTime changed) {
  // Warm Python opens only the bytecode, just after a stat of the source.
  const auto source = source_of_bytecode(path, python_cache_);
  const std::string& file = source ? *source : path;
  if (path.starts_with("/dev/") || !is_file(file) || !modules_.add_loaded(file, Target::Role::data)) return;
  // The watch comes first: a save in between is then seen by it or by this look.
  const FileInfo info = inspect_target(file);
  const bool outdated =
      source ? info.changed > std::max(spawned_at_, WallClock::now() - 20ms) || is_wrongly_trusted(path, info)
             : info.changed != changed;
  if (outdated) report_missed(file);
}

void Footprint::report_missed(const std::string& path) {
  missed_.push_back({path, real_path_or_same(path), true});
  missed_timer_.call_later(0s, [this] { handlers_.on_missed(std::exchange(missed_, {})); });
}

void Footprint::fall_back_to_tree(const std::string& reason, WallTime since) {
  if (!settings_.child.trace || !settings_.watches_default_tree || std::exchange(on_tree_, true)) return;
  subscription_.watch_trees(settings_.watch_spec(true), [this, reason, since] {
    handlers_.notify(Level::info, reason + "; watching the whole project");
    for (const std::string& path : subscription_.files()) {
      if (inspect_target(path).changed > std::max(since, spawned_at_)) report_missed(path);
    }
  });
}

void Footprint::leave_tree() {
  if (is_opaque() || !std::exchange(on_tree_, false)) return;
  subscription_.watch_trees(settings_.watch_spec(false),
                            [this] { handlers_.notify(Level::detail, "watching only traced files again"); });
}

}  // namespace reloader
