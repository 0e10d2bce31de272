#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/access/standby_watch.hpp"
#include "supervisor/changes/build_record.hpp"
#include "supervisor/changes/change_rules.hpp"
#include "supervisor/changes/feed.hpp"
#include "supervisor/changes/restart_backoff.hpp"
#include "supervisor/changes/restart_gate.hpp"

namespace reloader {

/// One service's side of the watcher. It gathers the facts about each change, and carries out what the policy
/// makes of them:
///
///     Subscription -> facts (ChangeRules, JobObserver, Authorship) -> decide() -> RestartBackoff -> News
class ChangeFeed final : public Feed {
 public:
  /// `on_news` is called from the loop.
  ChangeFeed(IOLoop& loop, Watching& watching, const ServiceSettings& settings, Callback on_news);

  void reconfigure(const std::vector<std::string>& replayed) override;
  void observe(Step step) override;
  void prepare_child(Environment& environment) override { jobs_.instrument(JobKind::child, environment); }
  void prepare_build(Environment& environment) override { jobs_.instrument(JobKind::build, environment); }
  void on_spawned(pid_t keeper) override { jobs_.on_spawned(keeper); }

  StandbyWatch* standbys() override { return &standbys_; }

  bool is_armed() const override { return subscription_.is_armed(); }
  News take_news(bool look_first) override;
  void hurry() override;
  bool has_open_questions() override { return gate_.has_open_questions(); }
  Debounce::Assessment assess(bool to_start) override { return gate_.assess(to_start); }
  Trouble trouble() const override;

  std::vector<std::string> files() const override;
  std::optional<Explanation> explain(const std::string& path) const override;

 private:
  void end_build(Step step);
  bool is_unread_prose(const Change& change) const;
  ChangeFacts gather_facts(const Change& change, Author author);
  void consider(const Change& change);
  bool is_repeat(const Change& change, const Demand& demand);
  void demand(const Change& change, const Demand& demand, bool may_be_child);
  void add_item(Item item);
  void note_product(const Change& change, const Demand& demand, const ChangeFacts& facts);
  void note_own_write(const Change& change);
  void note_unbuilt_source(const Change& change);
  bool is_newer_than_executable(WallTime time) const;
  void advise_on_loop(const Change& change, std::string_view job, bool may_be_its_write);
  void release_later();
  void say(event::Notice::Level level, std::string text);
  std::string shown(std::string_view path) const;

  IOLoop& loop_;
  Watching& watching_;
  const ServiceSettings& settings_;
  Callback on_news_;
  News news_;
  Timer news_timer_{loop_};
  Subscription subscription_;
  JobObserver jobs_;
  StandbyWatch standbys_{watching_.tracer, settings_, jobs_};
  Authorship authorship_{loop_, watching_, jobs_};
  BuildRecord build_{watching_.watcher, watching_.outputs, authorship_.build(), settings_.trees.project_root};
  ChangeRules rules_{settings_};
  RestartBackoff backoff_;
  RestartGate gate_{loop_, settings_, watching_.watcher, subscription_, authorship_};

  bool build_makes_modules_ = false;
  /// Only compiled sources have changed, so what the build writes decides whether there is a restart.
  bool products_decide_ = false;
  std::deque<std::pair<Stamp, Demand>> linked_writes_;  ///< The latest to files with several names.
  std::optional<std::pair<std::string, WallTime>> unbuilt_source_;  ///< And when it changed.
  bool mentioned_own_writes_ = false;
  Duration delay_ = 0s;
  Timer release_timer_{loop_};
};

}  // namespace reloader
