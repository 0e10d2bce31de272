#include "supervisor/changes/change_feed.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loop/base/path.hpp"
#include "supervisor/access/file_kinds.hpp"
#include "watcher/autoreload.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;
using Outcome = Decision::Outcome;

constexpr std::size_t kLinkedWritesKept = 256;

std::string describe_unbuilt(const std::string& source) {
  return source + " changed, but the executable has not been rebuilt";
}

}  // namespace

ChangeFeed::ChangeFeed(IOLoop& loop, Watching& watching, const ServiceSettings& settings, Callback on_news)
    : loop_(loop),
      watching_(watching),
      settings_(settings),
      on_news_(std::move(on_news)),
      subscription_(watching.watcher, on_news_),
      jobs_(loop, watching, settings, subscription_,
            [this](Level level, const std::string& text) { say(level, text); }) {
  subscription_.hear_all_events();  // They date the child's writes.
}

void ChangeFeed::reconfigure(const std::vector<std::string>& replayed) {
  rules_ = ChangeRules(settings_);
  gate_.debounce() = Debounce(settings_.debounce);
  jobs_.configure();
  for (const std::string& path : replayed) {
    const Decision decision =
        decide(gather_facts({.path = path, .real = path, .is_in_tree = true}, Author::person));
    if (decision.outcome == Outcome::act) add_item({path, decision.demand});
  }
}

void ChangeFeed::observe(Step step) {
  switch (step) {
    case Step::building:
      autoreload::check_modules(watching_.watcher);  // Their hashes will tell whether the build changes them.
      build_.begin();
      backoff_.on_build_started();
      jobs_.python_cache().remove_stale(false);
      return jobs_.begin(JobKind::build);
    case Step::built:
    case Step::build_failed:
    case Step::build_cancelled: return end_build(step);
    case Step::spawning:
      jobs_.python_cache().remove_stale(true);
      products_decide_ = false;
      watching_.watcher.expose_unfinished();
      rules_.look_at_executable();
      backoff_.on_spawn(loop_.time());
      authorship_.on_spawn();
      jobs_.begin(JobKind::child);
      return standbys_.on_spawn();
    case Step::ready: return jobs_.on_ready();
    case Step::exited_well:
    case Step::failed: jobs_.on_child_ended(step == Step::exited_well); return authorship_.on_end();
    case Step::stopping: return authorship_.claim_open_files();
    case Step::gone:
      authorship_.on_end();
      jobs_.on_child_gone();
      [[fallthrough]];
    case Step::restart_requested: return gate_.debounce().renew_patience(loop_.time());
    case Step::signalling: return jobs_.python_cache().remove_stale(true);
    case Step::at_rest: return gate_.debounce().on_acted();
  }
}

void ChangeFeed::end_build(Step step) {
  build_.end();
  if (step != Step::build_cancelled) jobs_.on_build_ended(step == Step::built);
  autoreload::check_modules(watching_.watcher);
  gate_.debounce().renew_patience(loop_.time());
  release_later();
}

Feed::News ChangeFeed::take_news(bool look_first) {
  if (look_first) watching_.watcher.catch_up();
  authorship_.catch_up();
  jobs_.on_news();
  for (const Change& change : subscription_.take_changes()) consider(change);
  if (!build_.is_running()) add_item({{}, build_.take_products()});
  news_timer_.cancel();
  return std::exchange(news_, {});
}

void ChangeFeed::hurry() {
  news_.releases_deferred = news_.releases_deferred || !build_.is_running();
  gate_.debounce().hurry();
}

Feed::Trouble ChangeFeed::trouble() const {
  const bool is_unbuilt = unbuilt_source_ && is_newer_than_executable(unbuilt_source_->second);
  return {gate_.obstacle(),
          is_unbuilt ? std::optional(describe_unbuilt(shown(unbuilt_source_->first))) : std::nullopt};
}

std::vector<std::string> ChangeFeed::files() const {
  watching_.tracer.drain();
  std::vector<std::string> paths = subscription_.files();
  std::erase_if(paths, [this](const std::string& path) {
    return rules_.is_out_of_reach(path) && !jobs_.reason_for(path);
  });
  return paths;
}

std::optional<Explanation> ChangeFeed::explain(const std::string& path) const {
  watching_.tracer.drain();
  if (const auto reason = jobs_.reason_for(path)) return Explanation{true, *reason};
  const Change edit{path, real_path_or_same(path)};
  if (!subscription_.is_in_trees(edit.real)) return std::nullopt;
  if (settings_.child.trace && settings_.watches_default_tree)
    return Explanation{true, "--trace has fallen back to the whole project"};
  if (!is_unread_prose(edit) || settings_.is_narrowed() || rules_.facts_of(edit).rule != nullptr)
    return std::nullopt;
  return Explanation{false, "it is prose that neither the child nor its build has opened"};
}

bool ChangeFeed::is_unread_prose(const Change& change) const {
  return is_prose(shorten(change.path, settings_.trees.project_root)) && !change.is_module &&
         jobs_.sees_all_of(JobKind::child) && (!settings_.child.build || jobs_.sees_all_of(JobKind::build)) &&
         !jobs_.inputs().has_looked_at_prose(change);
}

ChangeFacts ChangeFeed::gather_facts(const Change& change, Author author) {
  ChangeFacts facts = rules_.facts_of(change);
  facts.author = author;
  facts.is_watched_anyway = jobs_.is_watched_anyway(change);
  facts.child_has_old_version = jobs_.has_old_version(JobKind::child, change);
  facts.build_has_old_version = jobs_.has_old_version(JobKind::build, change);
  facts.is_unused = facts.is_unused || is_unread_prose(change);
  facts.was_during_build = build_.was_during(change);
  facts.build_is_seen = jobs_.sees_all_of(JobKind::build);
  facts.build_makes_modules = build_makes_modules_;
  return facts;
}

void ChangeFeed::consider(const Change& change) {
  jobs_.on_change(change);
  const auto [author, may_be_child] = authorship_.author_of(change);
  const ChangeFacts facts = gather_facts(change, author);
  const Decision decision = decide(facts);
  switch (decision.outcome) {
    case Outcome::act: return demand(change, decision.demand, may_be_child);
    case Outcome::product: return note_product(change, decision.demand, facts);
    case Outcome::unbuilt_source: return note_unbuilt_source(change);
    case Outcome::own_write: return note_own_write(change);
    case Outcome::nothing: return;
  }
}

void ChangeFeed::demand(const Change& change, const Demand& demand, bool may_be_child) {
  if (demand == Demand{} || is_repeat(change, demand)) return;
  watching_.watcher.poll_for_more(change.real);
  if (change.what == Change::What::written) standbys_.note_edit(change.path);
  RestartBackoff::Advice advice;
  if (build_.was_during(change)) {
    build_.note_save(change);
    if (demand.steps) advice = backoff_.on_change_during_build(change.path);
    if (advice.show_hint && !jobs_.sees_all_of(JobKind::build)) advise_on_loop(change, "build", true);
  } else if (demand.effect != Effect::none) {
    const bool is_blind = !jobs_.sees_all_of(JobKind::child);
    advice = backoff_.on_change(change.path, loop_.time(), is_blind);
    if (advice.show_hint && (may_be_child || (is_blind && advice.delay > 0s)))
      advise_on_loop(change, "start", may_be_child);
  }
  add_item({change.path, demand, advice.delay > 0s});
  delay_ = advice.delay > 0s ? advice.delay : delay_;
  if (advice.delay > 0s && !build_.is_running() && !release_timer_.is_pending()) release_later();
}

/// A write to a file with several names gives an event for one of them, and a later poll finds the others.
bool ChangeFeed::is_repeat(const Change& change, const Demand& demand) {
  if (!change.shared_stamp || change.what == Change::What::created) return false;
  if (std::ranges::count(linked_writes_, std::pair(*change.shared_stamp, demand)) > 0) return true;
  if (linked_writes_.size() == kLinkedWritesKept) linked_writes_.pop_front();
  linked_writes_.emplace_back(*change.shared_stamp, demand);
  return false;
}

void ChangeFeed::add_item(Item item) {
  const Demand& demand = item.demand;
  if (demand == Demand{}) return;
  if (demand.steps && !demand.steps->rule_commands.empty() && !build_.is_running()) products_decide_ = false;
  if (demand.effect == Effect::revive) products_decide_ = true;
  if (!item.path.empty() && !item.is_deferred) {
    if (const auto installer = gate_.on_change(item.path))
      say(Level::info, fmt::format("waiting for {} to finish", *installer));
  }
  news_.items.push_back(std::move(item));
}

void ChangeFeed::note_product(const Change& change, const Demand& demand, const ChangeFacts& facts) {
  if (facts.child_has_old_version && change.old_hash != change.hash) standbys_.note_edit(change.path);
  build_makes_modules_ = build_makes_modules_ || facts.kind == ChangeFacts::Kind::native_code;
  // Compiled sources can also reach the child through a file that they generate.
  const bool may_be_read = products_decide_ && facts.is_watched_anyway &&
                           facts.kind != ChangeFacts::Kind::compiled_source &&
                           extension_of(change.path) != "d";
  const bool is_code_in_use = facts.child_has_old_version &&
                              (products_decide_ || !facts.is_watched_anyway || !facts.was_during_build);
  if (change.is_module || may_be_read || is_code_in_use) build_.add_product(change, demand);
}

void ChangeFeed::note_own_write(const Change& change) {
  const bool is_our_piped_output = watching_.outputs.has_written(nullptr, change.real);
  if (!change.is_in_tree || is_our_piped_output || std::exchange(mentioned_own_writes_, true)) return;
  say(Level::info,
      fmt::format("the child itself {} {}; its own writes will not restart it",
                  jobs_.sees_all_of(JobKind::child) ? "writes" : "seems to write", shown(change.path)));
}

void ChangeFeed::note_unbuilt_source(const Change& change) {
  const WallTime changed = last_change_at(change.path);
  if (!is_newer_than_executable(changed)) return;
  if (!unbuilt_source_)
    say(Level::warning, describe_unbuilt(shown(change.path)) +
                            "; old code runs until it is (--build would do that on each save)");
  unbuilt_source_.emplace(change.path, changed);
}

bool ChangeFeed::is_newer_than_executable(WallTime time) const {
  return time >= inspect_target(executable_of(settings_.child).value_or("/")).changed;
}

/// Advice to ignore a file that a person has saved would leave old code running.
void ChangeFeed::advise_on_loop(const Change& change, std::string_view job, bool may_be_its_write) {
  std::string text = fmt::format("{} changes with each {}", shown(change.path), job);
  const std::string_view folder = parent_of(change.path);
  if (may_be_its_write && !is_source(change.path) && !authorship_.is_among_tracked(change.real) &&
      is_within(folder, settings_.trees.project_root)) {
    const std::string pattern =
        folder == settings_.trees.project_root ? shown(change.path) : shown(folder) + '/';
    text += "; if that is what writes it, add: -i " + shell_quote('/' + pattern);
  }
  say(Level::warning, text);
}

void ChangeFeed::release_later() {
  if (delay_ == 0s) return;
  release_timer_.call_later(delay_, [this] {
    if (build_.is_running()) return;  // Its end sets the timer again.
    delay_ = 0s;
    news_.releases_deferred = true;
    on_news_();
  });
}

void ChangeFeed::say(Level level, std::string text) {
  news_.notices.push_back({level, std::move(text)});
  news_timer_.call_later(0s, on_news_);
}

std::string ChangeFeed::shown(std::string_view path) const {
  return std::string(shorten(path, settings_.trees.project_root));
}

}  // namespace reloader
