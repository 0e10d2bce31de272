#include "supervisor/changes/change_feed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "watcher/bytecode.hpp"
#include "watcher/elf.hpp"
#include "watcher/path.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;
using Author = Authorship::Author;

/// A child that has run this long is no longer taken to be failing.
constexpr Duration kEstablished = 2s;

/// A file can be reported both as a module and as part of a tree.
void merge_duplicates(std::vector<Change>& changes) {
  std::map<std::string, std::size_t> positions;
  std::vector<Change> merged;
  for (Change& change : changes) {
    const auto [position, is_new] = positions.try_emplace(change.path, merged.size());
    if (is_new) {
      merged.push_back(std::move(change));
    } else {
      merged[position->second].is_module |= change.is_module;
    }
  }
  changes = std::move(merged);
}

}  // namespace

ChangeFeed::ChangeFeed(IOLoop& loop, Watching& watching, const ServiceSettings& settings, Handlers handlers)
    : loop_(loop),
      watching_(watching),
      settings_(settings),
      handlers_(std::move(handlers)),
      subscription_(watching.watcher, [this](const std::vector<Change>& changes) { on_changes(changes); }),
      gate_(loop, settings, subscription_, authorship_,
            [this] { authorship_.claim_open_files(handlers_.processes(), false); }) {
  reconfigure();
}

void ChangeFeed::reconfigure() {
  modules_.reset();
  triage_ = Triage(settings_);
  gate_.reconfigure();
  subscription_.watch_trees(settings_.watch_spec(on_fallback_tree_), handlers_.on_armed);
}

void ChangeFeed::hurry() {
  if (!building_) release_delayed();
  gate_.settle().hurry();
}

std::optional<std::string> ChangeFeed::outdated() const {
  if (unbuilt_source_)
    return fmt::format("{} changed, but the executable has not been rebuilt", shown(*unbuilt_source_));
  if (!delayed_.empty())
    return fmt::format("{} keeps changing, so its restart is delayed", shown(delayed_.front().path));
  return std::nullopt;
}

void ChangeFeed::before_spawn() {
  for (const std::string& source : std::exchange(changed_python_, {})) remove_bytecode(source, python_cache_);
  if (!settings_.child.build) delayed_.clear();  // This child will have them.
  authorship_.catch_up();
  authorship_.stop_tracing_child();
  modules_.on_spawn();
  found_outdated_.clear();
  guard_.on_spawn(loop_.time());
  running_since_ = loop_.time();
  spawned_at_ = WallClock::now();
  look_timer_.call_later(20ms, [this] { keep_looking(); });
}

void ChangeFeed::prepare_child(Environment& environment) {
  const auto cache = environment.find("PYTHONPYCACHEPREFIX");
  python_cache_ = cache == environment.end() || cache->second.empty()
                      ? ""
                      : absolute_path(cache->second, settings_.child.command.folder);
  if (settings_.child.trace) {
    authorship_.trace_child(environment,
                            [this](const std::string& path, bool outdated) { on_read(path, outdated); });
  } else if (child_writes_ || guard_.wants_proof()) {
    authorship_.trace_child(environment, {});
  }
}

void ChangeFeed::on_ready() {
  look_at_child();
  if (!opaque_) fall_back_to_tree(std::nullopt);
}

void ChangeFeed::before_stop() {
  authorship_.claim_open_files(handlers_.processes(), true);
}

void ChangeFeed::on_exited(bool failed) {
  if (!failed) return;
  running_since_.reset();
  look_timer_.cancel();
  modules_.on_failure();
  fall_back_to_tree("the child has failed");
}

void ChangeFeed::before_build() {
  watching_.watcher.check_modules();  // Their hashes will tell whether the build changes them.
  // A source that was saved while it was being compiled is older than the object made from its old text,
  // so make would skip it.
  if (saved_during_build_)
    authorship_.backdate_build_products(build_started_, *std::exchange(saved_during_build_, std::nullopt));
  guard_.on_build_started();
  building_ = true;
  build_started_ = WallClock::now();
  build_ended_ = WallTime::max();
}

void ChangeFeed::after_build() {
  build_ended_ = WallClock::now();
  watching_.watcher.check_modules();
  building_ = false;
  unbuilt_source_.reset();
  gate_.renew_patience();
  if (!delayed_.empty()) delay_timer_.call_later(delay_, [this] { release_delayed(); });
}

void ChangeFeed::on_changes(std::vector<Change> changes) {
  authorship_.catch_up();
  merge_duplicates(changes);
  for (const Change& change : changes) consider(change);
  handlers_.on_batch_end();
}

void ChangeFeed::consider(const Change& change) {
  if (change.path.ends_with(".py")) changed_python_.insert({change.path, change.real});
  const Author author = authorship_.author_of(change.real);
  if (author == Author::child) {
    child_writes_ = child_writes_ || authorship_.child_has_written(change.real);
    return;
  }
  if (is_not_loaded(change)) return;
  if (author == Author::build) {
    if (!change.is_module) return;
    build_makes_modules_ = build_makes_modules_ || classify_binary(change.path) != Binary::none;
    return handlers_.on_change({}, triage_.judge_build_product(change));
  }

  const FileInfo info = inspect(change.real);
  const bool during_build =
      change.removed ? building_ : info.changed >= build_started_ - 10ms && info.changed <= build_ended_;
  if (during_build && !change.removed)
    saved_during_build_ = std::min(saved_during_build_.value_or(WallTime::max()), info.changed);
  const auto consequence = triage_.judge(change, build_makes_modules_);
  const bool may_loop = consequence && (during_build ? consequence->demand.build
                                                     : consequence->demand.effect != lifecycle::Effect::none);
  if (!may_loop) return pass_on(change);
  if (!during_build && !opaque_ && guard_.wants_proof()) look_at_child();
  delay(change, during_build
                    ? guard_.on_change_during_build(change.path)
                    : guard_.on_change(change.path, loop_.time(), opaque_.has_value() || !Tracer::shim()));
}

/// A file that only an earlier child loaded cannot make this one stale.
bool ChangeFeed::is_not_loaded(const Change& change) {
  if (!change.is_module || !running_since_ || !modules_.is_left_over(change.path)) return false;
  const Modules::Findings findings = look_at_child();
  if (!modules_.is_left_over(change.path)) return findings.current.contains(change.real);
  if (findings.current.empty() || subscription_.is_in_trees(change.real)) return false;
  remove_bytecode(change.path, python_cache_);
  return true;
}

void ChangeFeed::pass_on(const Change& change) {
  if (const auto consequence = triage_.judge(change, build_makes_modules_)) {
    if (consequence->demand == lifecycle::Demand{}) return;
    if (change.is_module && classify_binary(change.path) != Binary::none) unbuilt_source_.reset();
    gate_.settle().on_change(loop_.time());
    return handlers_.on_change(change.path, *consequence);
  }
  unbuilt_source_ = change.path;
  if (std::exchange(mentioned_unbuilt_source_, true)) return;
  handlers_.notify(Level::warning,
                   *outdated() + "; old code runs until it is (--build would do that on each save)");
}

void ChangeFeed::delay(const Change& change, const LoopGuard::Advice& advice) {
  if (advice.show_hint) {
    handlers_.notify(
        Level::warning,
        fmt::format("{} changes with each {}; if that is what writes it, add: -i {}", shown(change.path),
                    building_ ? "build" : "start", shell_quote('/' + shown(change.path))));
  }
  if (advice.delay == 0s) {
    if (!building_) release_delayed();
    return pass_on(change);
  }
  if (std::ranges::count(delayed_, change.path, &Change::path) == 0) delayed_.push_back(change);
  delay_ = advice.delay;
  if (!building_ && !delay_timer_.is_pending())
    delay_timer_.call_later(delay_, [this] { release_delayed(); });
}

void ChangeFeed::release_delayed() {
  delay_timer_.cancel();
  if (delayed_.empty()) return;
  for (const Change& change : std::exchange(delayed_, {})) pass_on(change);
  handlers_.on_batch_end();
}

void ChangeFeed::on_read(const std::string& path, bool outdated) {
  if (path.starts_with("/dev/")) return;
  // Warm Python opens only the bytecode, just after a stat of the source.
  const auto source = source_of_bytecode(path, python_cache_);
  const std::string& file = source ? *source : path;
  if (source) {
    const FileInfo info = inspect(real_path(file).value_or(file));
    if (info.kind != FileKind::file) return;
    outdated = info.changed > std::max(spawned_at_, WallClock::now() - 20ms);
  }
  if (modules_.add_loaded(file, Target::Role::data) && outdated) report_outdated(file);
}

Modules::Findings ChangeFeed::look_at_child() {
  const std::vector<pid_t> processes = handlers_.processes();
  Modules::Findings findings = modules_.discover(processes);
  authorship_.claim_open_files(processes, false);
  for (const std::string& path : findings.replaced) report_outdated(path);
  if (!findings.current.empty()) opaque_ = findings.opaque;
  if (opaque_)
    fall_back_to_tree(shown(*opaque_) + " is static or written in Go, so --trace cannot see what it reads");
  return findings;
}

void ChangeFeed::keep_looking() {
  // Libraries are loaded and logs opened at any time, though mostly at the start.
  if (look_at_child().current.empty() && handlers_.processes().empty()) return running_since_.reset();
  const Duration age = loop_.time() - running_since_.value_or(loop_.time());
  if (age >= kEstablished && !opaque_) fall_back_to_tree(std::nullopt);
  look_timer_.call_later(std::clamp<Duration>(age, 20ms, 2s), [this] { keep_looking(); });
}

/// For a file that changed between its being loaded and our learning of that.
void ChangeFeed::report_outdated(const std::string& path) {
  found_outdated_.push_back({path, real_path(path).value_or(path), true});
  outdated_timer_.call_later(0s, [this] { on_changes(std::exchange(found_outdated_, {})); });
}

void ChangeFeed::fall_back_to_tree(const std::optional<std::string>& reason) {
  if (!settings_.child.trace || !settings_.watches_default_tree || on_fallback_tree_ == reason.has_value())
    return;
  on_fallback_tree_ = reason.has_value();
  subscription_.watch_trees(settings_.watch_spec(on_fallback_tree_), [this, reason] {
    handlers_.on_armed();
    handlers_.notify(reason ? Level::info : Level::detail,
                     reason ? *reason + "; watching the whole project" : "watching only traced files again");
  });
}

std::string ChangeFeed::shown(const std::string& path) const {
  return std::string(shorten(path, settings_.trees.project_root));
}

}  // namespace reloader
