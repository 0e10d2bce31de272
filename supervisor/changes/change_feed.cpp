#include "supervisor/changes/change_feed.hpp"

#include <fmt/format.h>

#include "loop/base/path.hpp"

namespace reloader {

namespace {

using Level = event::Notice::Level;
using Author = Authorship::Author;

std::string describe_unbuilt(const std::string& source) {
  return source + " changed, but the executable has not been rebuilt";
}

}  // namespace

ChangeFeed::ChangeFeed(IOLoop& loop, Watching& watching, const ServiceSettings& settings, Handlers handlers)
    : loop_(loop),
      watcher_(watching.watcher),
      settings_(settings),
      handlers_(std::move(handlers)),
      subscription_(watcher_, [this](const std::vector<Change>& changes) { on_changes(changes); }),
      authorship_(loop, watching),
      footprint_(loop, settings, subscription_, authorship_,
                 {handlers_.on_armed, [this](const std::vector<Change>& changes) { on_changes(changes); },
                  handlers_.processes, handlers_.notify}),
      gate_(loop, settings, subscription_, authorship_, handlers_.processes) {
  footprint_.configure();
}

void ChangeFeed::reconfigure() {
  triage_ = Triage(settings_);
  gate_.reconfigure();
  footprint_.configure();
}

void ChangeFeed::replay(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (const auto consequence = triage_.judge({path, path}, build_.makes_modules()))
      pass_on(path, *consequence);
  }
}

void ChangeFeed::hurry() {
  if (!build_.is_running()) release_delayed();
  gate_.settle().hurry();
}

std::optional<std::string> ChangeFeed::outdated() const {
  if (unbuilt_source_ && is_newer_than_executable(unbuilt_source_->second))
    return describe_unbuilt(shown(unbuilt_source_->first));
  if (!delayed_.empty())
    return fmt::format("{} keeps changing, so its restart is delayed", shown(delayed_.begin()->first));
  return std::nullopt;
}

void ChangeFeed::remove_old_bytecode() {
  for (const std::string& source : std::exchange(changed_python_, {})) footprint_.remove_bytecode_of(source);
}

void ChangeFeed::before_spawn() {
  remove_old_bytecode();
  std::erase_if(delayed_,
                [](const auto& item) { return !item.second.demand.build; });  // This child has them.
  build_.products_decide = false;
  watcher_.expose_unfinished();
  triage_.look_at_executable();
  guard_.on_spawn(loop_.time());
  footprint_.on_spawn();
}

void ChangeFeed::before_build() {
  watcher_.check_modules();  // Their hashes will tell whether the build changes them.
  build_.begin();
  guard_.on_build_started();
  for (const std::string& source : changed_python_) footprint_.remove_bytecode_of(source);
}

void ChangeFeed::after_build() {
  build_.note_exit();
  watcher_.check_modules();
  build_.end();

  gate_.renew_patience();
  pass_on_build_products();
  handlers_.on_batch_end();
  if (!delayed_.empty()) delay_timer_.call_later(delay_, [this] { release_delayed(); });
}

void ChangeFeed::on_changes(const std::vector<Change>& changes) {
  authorship_.catch_up();
  for (const Change& change : changes) consider(change);
  handlers_.on_batch_end();
}

void ChangeFeed::consider(const Change& change) {
  if (change.path.ends_with(".py")) changed_python_.insert({change.path, change.real});
  const Author author = authorship_.author_of(change.real);
  if (author == Author::child && !change.has_second_writer) return note_child_write(change);
  if (footprint_.has_not_loaded(change)) return footprint_.remove_bytecode_of(change.path);
  if (author == Author::build) {
    build_.add_product(change);
    return pass_on_build_products();
  }

  const auto consequence = triage_.judge(change, build_.makes_modules());
  if (!consequence) return note_unbuilt_source(change);
  if (author == Author::another_build)
    return pass_on(change.path, {{consequence->demand.effect, false, consequence->demand.refresh}});
  const lifecycle::Demand& demand = consequence->demand;
  if (demand != lifecycle::Demand{}) watcher_.poll_for_more(change.real);
  if (build_.note_if_saved_meanwhile(change)) {
    delay(change, *consequence,
          demand.build ? guard_.on_change_during_build(change.path) : LoopGuard::Advice());
  } else if (demand.effect != lifecycle::Effect::none) {
    delay(change, *consequence, guard_.on_change(change.path, loop_.time(), footprint_.is_opaque()));
  } else {
    pass_on(change.path, *consequence);
  }
}

void ChangeFeed::note_child_write(const Change& change) {
  if (!authorship_.child_has_written(change.real) || std::exchange(child_writes_, true)) return;
  handlers_.notify(Level::info, fmt::format("the child itself writes {}; its own writes will not restart it",
                                            shown(change.path)));
}

void ChangeFeed::pass_on_build_products() {
  if (build_.is_running()) return;
  for (const Change& product : build_.take_products())
    handlers_.on_change({}, triage_.judge_build_product(product));
}

bool ChangeFeed::is_newer_than_executable(WallTime time) const {
  return time >= inspect_target(executable_of(settings_.child).value_or("/")).changed;
}

void ChangeFeed::note_unbuilt_source(const Change& change) {
  // A file that is gone has left its time on the folder that it was in.
  std::string trace = change.path;
  while (!exists(trace)) trace = std::string(parent_of(trace));
  const WallTime changed = inspect_target(trace).changed;
  if (!is_newer_than_executable(changed)) return;
  unbuilt_source_.emplace(change.path, changed);
  if (std::exchange(mentioned_unbuilt_source_, true)) return;
  handlers_.notify(Level::warning, describe_unbuilt(shown(change.path)) +
                                       "; old code runs until it is (--build would do that on each save)");
}

void ChangeFeed::pass_on(const std::string& path, const Consequence& consequence) {
  if (consequence.demand == lifecycle::Demand{}) return;
  if (consequence.task && !build_.is_running()) build_.products_decide = false;
  if (consequence.demand.effect == lifecycle::Effect::revive) build_.products_decide = true;
  gate_.settle().on_change(loop_.time());
  handlers_.on_change(path, consequence);
}

void ChangeFeed::delay(const Change& change, const Consequence& consequence,
                       const LoopGuard::Advice& advice) {
  if (advice.show_hint) {
    handlers_.notify(
        Level::warning,
        fmt::format("{} changes with each {}; if that is what writes it, add: -i {}", shown(change.path),
                    build_.is_running() ? "build" : "start", shell_quote('/' + shown(change.path))));
  }
  if (advice.delay == 0s) {
    if (!build_.is_running()) release_delayed();
    return pass_on(change.path, consequence);
  }
  delayed_.insert_or_assign(change.path, consequence);
  delay_ = advice.delay;
  if (!build_.is_running() && !delay_timer_.is_pending())
    delay_timer_.call_later(delay_, [this] { release_delayed(); });
}

void ChangeFeed::release_delayed() {
  delay_timer_.cancel();
  if (delayed_.empty()) return;
  for (const auto& [path, consequence] : std::exchange(delayed_, {})) pass_on(path, consequence);
  handlers_.on_batch_end();
}

std::string ChangeFeed::shown(const std::string& path) const {
  return std::string(shorten(path, settings_.trees.project_root));
}

}  // namespace reloader
