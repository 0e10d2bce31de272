#include "supervisor/service/service.hpp"

#include "loop/base/path.hpp"
#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/access/standby_watch.hpp"

namespace reloader {
namespace action = lifecycle::action;
namespace input = lifecycle::input;
using lifecycle::Child;
using Announced = event::Changed::Action;

/// A standby leaves the processor to a child that is booting, or giving its first answers.
constexpr Duration kLongestBoot = 5s;
constexpr Duration kFirstRequests = 100ms;

Service::Service(Surroundings surroundings, ServiceSettings settings)
    : surroundings_(std::move(surroundings)),
      settings_(std::move(settings)),
      ports_(surroundings_.sockets.hold(settings_.child.listen)),
      feed_(surroundings_.make_feed(settings_, [this] { post(input::Calmer{}); })),
      specs_({settings_, changed_, *feed_, surroundings_.lock, surroundings_.is_smoke,
              surroundings_.host.is_detached,
              [this](event::Notice::Level level, const std::string& text) { reporter_.notify(level, text); },
              [this](std::string_view bytes) { reporter_.emit(event::Output{bytes}); }}),
      builder_(surroundings_.host, leftovers_,
               {.make_spec = [this](const Command& command) { return specs_.for_build(command); },
                .on_step =
                    [this](const Command& command) {
                      build_step_ = command == settings_.child.build
                                        ? "the build"
                                        : "the rule's command \"" + command.text() + '"';
                      reporter_.emit(event::BuildStarted{command.text(), reporter_.is_first_start()});
                    },
                .on_done = [this](const OneShot::Result& result,
                                  std::size_t steps) { on_build_done(result, steps); }}) {}

void Service::reconfigure(ServiceSettings settings, const std::string& cause) {
  if (settings == settings_) return;
  ports_ = surroundings_.sockets.hold(settings.child.listen);
  if (settings_.child.proxy && settings.child.proxy)
    settings_.child.proxy = settings.child.proxy;  // The child cannot tell.
  const bool needs_restart = settings.child != settings_.child;
  // What the old rules still owe is worked out anew.
  const bool replays = settings.rules != settings_.rules && state_.build != lifecycle::Build::idle;
  settings_ = std::move(settings);
  feed_->reconfigure(replays ? changed_.all() : std::vector<std::string>());
  inputs_.emplace_back(input::StandbyOutdated{});  // First, since what follows may start a child.
  if (replays) {
    reporter_.set_cause(cause);
    post(input::RulesChanged{});
  }
  needs_restart ? restart(cause, true, false) : post(input::Calmer{});
}

void Service::set_turn(std::optional<input::Turn> turn, bool has_dependents) {
  has_dependents_ = has_dependents;
  const bool is_news = std::exchange(takes_turns_, turn.has_value()) != turn.has_value();
  if (is_news || (turn && turn != state_.turn)) post(turn.value_or(input::Turn()));
}

void Service::set_label(std::optional<Label> label) {
  const bool had_own_terminal = specs_.has_own_terminal();
  specs_.set_label(std::move(label));
  if (standby_ && had_own_terminal != specs_.has_own_terminal()) post(input::StandbyOutdated{});
}

void Service::start() {
  const bool was_postponed = state_.is_postponed;
  post(input::Start{});
  if (state_.is_postponed && !was_postponed)
    reporter_.notify(event::Notice::Level::info, "waiting for a change");
}

void Service::kill() {
  stop();
  builder_.kill();
  if (child_) child_->kill();
}

void Service::restart(const std::string& cause, bool with_build, bool is_requested) {
  reporter_.set_cause(cause);
  changed_.add_other_cause();
  feed_->observe(Feed::Step::restart_requested);
  Demand demand{Effect::restart};
  if (with_build && (settings_.child.build || state_.is_building()))
    demand.add(Steps{.rule_commands = {}, .build = true});
  post(input::Changed{.demand = demand, .retries_build = with_build, .is_requested = is_requested});
}

void Service::check() {
  look_at_ports();
  post(input::Check{});
}

void Service::look_at_ports() {
  if (child_) child_->probe().look_again();
}

void Service::post(lifecycle::Input input) {
  for (inputs_.push_back(std::move(input)); !inputs_.empty();) {
    try {
      const lifecycle::Input next = std::move(inputs_.front());
      inputs_.pop_front();
      step(next);
      // The files are looked at last of all, so that the answer is fresh.
      if (inputs_.empty()) look_at_files();
    } catch (const std::exception& error) {
      reporter_.notify(event::Notice::Level::error, error.what());
    }
  }
  if (!state_.has_work()) feed_->observe(Feed::Step::at_rest);
  publish_status();
  surroundings_.on_moved();
}

void Service::step(const lifecycle::Input& input, Calm calm) {
  const lifecycle::Policy policy{.has_build = settings_.child.build.has_value(),
                                 .on_success = settings_.on_success,
                                 .on_failure = settings_.on_failure,
                                 .reload_signal = settings_.reload_signal.value_or(SIGHUP),
                                 .is_shell_text = settings_.child.command.is_shell_text,
                                 .is_original = surroundings_.is_original,
                                 .is_task = settings_.child.is_task(),
                                 .queues = settings_.queues || is_prerequisite(),
                                 .postpones = settings_.postpones,
                                 .takes_turns = takes_turns_,
                                 .warms = settings_.warms && !surroundings_.is_smoke};
  for (const lifecycle::Action& action : lifecycle::step(state_, policy, input, calm, loop_.time())) {
    std::visit([this](const auto& each) { perform(each); }, action);
  }
}

void Service::take_news(bool look_first) {
  const Feed::News news = feed_->take_news(look_first);
  for (const event::Notice& notice : news.notices) reporter_.emit(notice);
  for (const auto& [path, demand, is_deferred] : news.items) {
    if (!path.empty()) changed_.add(path);
    if (!path.empty() && (!state_.is_building() || demand.steps)) reporter_.add_cause(path);
    if (is_deferred) deferred_path_ = path;
    step(input::Changed{demand, !path.empty(), is_deferred});
  }
  if (news.releases_deferred) step(input::Release{});
}

void Service::look_at_files() {
  calm_timer_.cancel();
  const bool had_work = state_.has_work() || state_.is_checking;
  take_news(had_work);
  if (!had_work && state_.has_work()) take_news(true);
  if (state_.is_checking) {
    feed_->hurry();
    take_news(false);
    if (!feed_->has_open_questions()) step(input::Checked{});
  }
  if (!state_.has_work() || state_.is_queued) return;
  const bool is_very_first_step =
      !settings_.postpones && state_.generation == 0 && build_started_ == TimePoint() && changed_.empty();
  const auto [calm, again] = is_very_first_step ? Debounce::Assessment{Calm::settled, {}}
                                                : feed_->assess(!state_.owed.steps && state_.generation > 0);
  step(input::Calmer{}, calm);
  if (again && state_.has_work()) calm_timer_.call_at(*again, [this] { post(input::Calmer{}); });
}

void Service::publish_status() {
  Feed::Trouble trouble = feed_->trouble();
  if (!trouble.outdated && state_.deferred != Demand{})
    trouble.outdated = std::string(shorten(deferred_path_, settings_.trees.project_root)) +
                       " keeps changing, so its restart is delayed";
  reporter_.publish({child_.get(), state_.has_work() ? trouble.obstacle : std::nullopt, trouble.outdated});
}

void Service::perform(const action::StartBuild& action) {
  reporter_.announce(Announced::build);
  feed_->observe(Feed::Step::building);
  build_started_ = loop_.time();
  std::vector<Command> commands = action.steps.rule_commands;
  if (action.steps.build && settings_.child.build) commands.push_back(*settings_.child.build);
  builder_.start(std::move(commands));
}

void Service::perform(action::CancelBuild /*action*/) {
  builder_.cancel();
}

void Service::perform(action::Spawn /*action*/) {
  if (std::exchange(told_to_stop_, false) || (state_.generation == 1 && !settings_.postpones))
    reporter_.drop_causes();
  reporter_.announce(Announced::restart);
  reporter_.set_result({});
  retry_timer_.cancel();
  const std::optional<std::string> objection = reject_standby();
  feed_->observe(Feed::Step::spawning);
  std::vector<int> sockets = lend(ports_);
  warmth_.reset();
  if (objection) {
    child_ = make_generation(specs_.for_child(state_.generation, std::move(sockets)));
    if (settings_.warms && state_.generation > 1) warmth_ = {false, *objection};
  } else {
    child_ = std::move(standby_);
    child_->release();
    warmth_ = {true, feed_->standbys()->release()};
  }
  if (child_->job().keeper() > 0) feed_->on_spawned(child_->job().keeper());
  given_ = std::exchange(changed_, {});
  plan_standby(kLongestBoot);
}

std::optional<std::string> Service::reject_standby() {
  StandbyWatch* watch = feed_->standbys();
  if (!standby_) return watch != nullptr && watch->blindness() ? *watch->blindness() : "there was no standby";
  std::optional<std::string> objection;
  try {
    specs_.write_changes_for_standby();
    objection = watch->find_objection(standby_->job().processes());
  } catch (const std::exception& error) {  // The cold start will fail of it, as a start should.
    objection = error.what();
  }
  if (objection) perform(action::DropStandby{});
  return objection;
}

void Service::plan_standby(Duration delay) {
  standby_timer_.call_later(delay,
                            [this, generation = state_.generation] { post(input::StandbyDue{generation}); });
}

void Service::perform(action::BootStandby /*action*/) {
  const StandbyWatch& watch = *feed_->standbys();
  if (watch.can_park() && !settings_.child.foreground) {
    if (child_) port_hints_ = child_->ports().hints_for_next();
    standby_ = make_generation(specs_.for_standby(state_.generation + 1, descriptors_of(ports_)));
  } else if (!std::exchange(told_of_no_standby_, true)) {
    const std::string why = settings_.child.foreground
                                ? "the child is in the foreground"
                                : watch.blindness().value_or("part of the child cannot be seen into");
    reporter_.notify(event::Notice::Level::warning, "--warm cannot help, since " + why);
  }
}

void Service::perform(action::DropStandby /*action*/) {
  standby_.reset();
  feed_->standbys()->forget();
}

std::unique_ptr<Generation> Service::make_generation(JobSpec spec) {
  const auto on_started = [this] {
    reporter_.emit(event::Started{*child_->pid(), settings_.child.command.text(), has_been_ready(),
                                  given_.assets(), warmth_});
    publish_status();
  };
  return std::make_unique<Generation>(
      surroundings_.host, settings_, std::move(spec), port_hints_,
      Generation::Handlers{
          .on_started = on_started,
          .on_ready = [this] { on_child_ready(); },
          .on_unready = [this] { post(input::Unready{state_.generation}); },
          .on_late = [this] { on_child_late(); },
          .on_exited = [this](const ExitStatus& status) { on_child_exited(status); },
          .on_own_reloader =
              [this] {
                if (!surroundings_.is_smoke) reporter_.tell_own_reloader(*child_);
              },
          .on_gone = [this] { on_child_gone(); },
          .notify = [this](event::Notice::Level level,
                           const std::string& text) { reporter_.notify(level, text); },
          .check_spec = [this](const std::string& command) { return specs_.for_check(command); },
      });
}

void Service::perform(action::Prepare /*action*/) {
  reporter_.announce(Announced::restart);
  publish_status();  // The proxy must hold new requests before it can drain.
  const input::Prepared prepared{state_.generation};
  const auto on_drained = [this, prepared] {
    if (prepared.generation == state_.generation && state_.child == Child::preparing && !run_hook())
      post(prepared);
  };
  if (!surroundings_.drain(on_drained) && !run_hook()) inputs_.emplace_back(prepared);
}

bool Service::run_hook() {
  if (!settings_.before_reload || !child_) return false;
  child_->run_hook(specs_.for_build(*settings_.before_reload), leftovers_,
                   [this, generation = state_.generation] { post(input::Prepared{generation}); });
  return true;
}

void Service::perform(action::StopChild /*action*/) {
  if (!child_) return;
  told_to_stop_ = !child_->job().status();
  if (told_to_stop_ && settings_.child.is_task()) {  // It has not got through those changes.
    given_.add(changed_);
    changed_ = given_;
  }
  if (told_to_stop_ && !state_.wanted) reporter_.set_result("told to stop");
  feed_->observe(Feed::Step::stopping);
  child_->stop();
  // It can then die while the child does.
  if (standby_ && feed_->standbys()->has_read_any(changed_.all())) standby_->kill();
}

void Service::perform(action::SignalChild /*action*/) {
  reporter_.announce(Announced::signal);
  const int signal = settings_.reload_signal.value_or(SIGHUP);
  feed_->observe(Feed::Step::signalling);
  if (child_) child_->job().signal_command(signal);
  if (child_ && child_->probe().expect_reload()) inputs_.emplace_back(input::Unready{state_.generation});
  reporter_.tell_signalled(signal, std::exchange(changed_, {}).assets());
}

void Service::perform(action::KeepChild /*action*/) {
  changed_ = {};
  reporter_.set_result("the build changed nothing");
  reporter_.emit(event::Kept{});
}

void Service::perform(action::Refresh /*action*/) {
  reporter_.announce(Announced::refresh);
  reporter_.emit(event::Refreshed{std::exchange(changed_, {}).assets()});
}

void Service::perform(action::ReportExit action) {
  reporter_.tell_exit(*child_, *state_.exit);
  feed_->observe(state_.exit->succeeded() ? Feed::Step::exited_well : Feed::Step::failed);
  reporter_.emit(event::Exited{*state_.exit, action.policy, action.delay, action.never_ran,
                               settings_.child.is_task() ? std::optional(child_->age()) : std::nullopt});
}

void Service::perform(action::ReportDeathBySignal /*action*/) {
  reporter_.set_cause("the reload signal ended the child");
}

void Service::perform(action::RetryAfter action) {
  retry_timer_.call_later(action.delay,
                          [this, generation = state_.generation] { post(input::RetryDue{generation}); });
}

void Service::on_build_done(const OneShot::Result& result, std::size_t steps_done) {
  feed_->observe(result.cancelled            ? Feed::Step::build_cancelled
                 : result.status.succeeded() ? Feed::Step::built
                                             : Feed::Step::build_failed);
  take_news(true);  // A change that it finds makes this a cancelled build.
  reporter_.tell_build_end(result, build_step_, loop_.time() - build_started_, child_ && child_->pid());
  post(input::BuildEnded{result.status.succeeded(), steps_done});
}

void Service::on_child_ready() {
  const Duration elapsed = child_->age();
  feed_->observe(Feed::Step::ready);
  plan_standby(kFirstRequests);
  reporter_.tell_ready(*child_, elapsed, feed_->trouble().outdated);
  post(input::Ready{state_.generation});
}

void Service::on_child_late() {
  reporter_.tell_late(*child_);
  post(input::Calmer{});
}

void Service::on_child_exited(const ExitStatus& status) {
  if (told_to_stop_) return;
  plan_standby(kFirstRequests);
  if (status.succeeded()) child_->probe().ports().look(child_->job().processes(), loop_.time());
  const bool port_stays_open = status.succeeded() && !child_->ports().listening().empty();
  const bool is_obstructed =
      !surroundings_.is_smoke && !status.start_error.empty() && find_obstacle(settings_.child);
  post(input::Exited{state_.generation, status, port_stays_open, is_obstructed});
}

void Service::on_child_gone() {
  reporter_.tell_gone(*child_, told_to_stop_);
  port_hints_ = child_->ports().hints_for_next();
  child_.reset();
  feed_->observe(Feed::Step::gone);
  post(input::Gone{state_.generation});
}

}  // namespace reloader
