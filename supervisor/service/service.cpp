#include "supervisor/service/service.hpp"

#include "supervisor/ready/ports.hpp"

namespace reloader {

namespace action = lifecycle::action;
namespace input = lifecycle::input;
using lifecycle::Build;
using lifecycle::Calm;
using lifecycle::Child;
using Announced = event::Changed::Action;
using Level = event::Notice::Level;

Service::Service(Surroundings surroundings, ServiceSettings settings)
    : surroundings_(std::move(surroundings)),
      settings_(std::move(settings)),
      armed_(surroundings_.watching == nullptr),
      builder_(surroundings_.host, leftovers_,
               {.make_spec = [this](const Command& command) { return job_spec(command, false); },
                .on_step =
                    [this](const Command& command) {
                      narrator_.emit(event::BuildStarted{command.text(), narrator_.is_first_start()});
                    },
                .on_done = [this](const Task::Result& result) { on_build_done(result); }}) {
  ports_ = surroundings_.sockets.hold(settings_.child.listen);
  builder_.owe_build(settings_.child.build);
  if (surroundings_.watching == nullptr) return;
  const auto on_armed = [this] {
    if (!std::exchange(armed_, true)) narrator_.emit(status());
  };
  feed_.emplace(
      loop_, *surroundings_.watching, settings_,
      ChangeFeed::Handlers{
          .on_armed = on_armed,
          .on_change = [this](const std::string& path, const Consequence& what) { on_change(path, what); },
          .on_batch_end = [this] { post(input::Changed{std::exchange(batch_, {})}); },
          .processes = [this] { return child_ ? child_->job().processes() : std::vector<pid_t>(); },
          .notify = notifier(),
      });
}

void Service::reconfigure(ServiceSettings settings, const std::string& cause) {
  if (settings == settings_) return;
  ports_ = surroundings_.sockets.hold(settings.child.listen);
  if (settings_.child.proxy && settings.child.proxy)
    settings_.child.proxy = settings.child.proxy;  // The child cannot tell.
  const bool needs_restart = settings.child != settings_.child;
  const bool has_new_rules = settings.rules != settings_.rules;
  settings_ = std::move(settings);
  if (feed_) feed_->reconfigure();
  if (feed_ && has_new_rules && state_.build != Build::idle) {
    // What the old rules still owe is worked out anew.
    builder_.forget_tasks();
    narrator_.set_cause(cause);
    feed_->replay(changed_.first());
    batch_.build = true;
    post(input::Changed{std::exchange(batch_, {})});
  }
  if (needs_restart) restart(cause, true);
}

void Service::kill() {
  stop();
  builder_.kill();
  if (child_) child_->kill();
}

void Service::restart(const std::string& cause, bool with_build) {
  narrator_.set_cause(cause);
  if (with_build) builder_.owe_build(settings_.child.build);
  if (feed_) feed_->gate().renew_patience();
  post(input::Changed{
      {lifecycle::Effect::restart, with_build && (settings_.child.build || state_.build != Build::idle)}});
}

bool Service::hurry() {
  if (!feed_) return true;
  feed_->hurry();
  post(input::Calmer{});
  return !feed_->gate().has_open_questions();
}

void Service::on_change(const std::string& path, const Consequence& consequence) {
  batch_.add(consequence.demand);
  if (consequence.task) {
    builder_.owe_task(*consequence.task);
  } else if (consequence.demand.build) {
    builder_.owe_build(settings_.child.build);
  }
  if (path.empty()) return;
  // After a failed build nothing may start until one has succeeded.
  batch_.build = batch_.build || state_.build == Build::failed;
  changed_.add(path);
  if (!state_.is_building() || consequence.demand.build) narrator_.add_cause(path);
}

/// Actions cause inputs of their own, which wait their turn.
void Service::post(lifecycle::Input input) {
  inputs_.push_back(std::move(input));
  if (inputs_.size() > 1) return;
  for (; !inputs_.empty(); inputs_.pop_front()) {
    try {
      // The files are looked at only if there is work, and last of all, so that the answer is fresh.
      step(inputs_.front(), Calm::unsettled);
      if (feed_ && state_.has_work()) feed_->catch_up();
      const auto* change = std::get_if<input::Changed>(&inputs_.front());
      const bool is_news = change != nullptr && change->demand != lifecycle::Demand{};
      if (state_.has_work() && inputs_.size() == 1) step(input::Calmer{}, assess_files(is_news));
    } catch (const std::exception& error) {
      narrator_.notify(Level::error, error.what());
    }
  }
  calm_timer_.cancel();
  if (feed_ && !state_.has_work()) feed_->gate().settle().on_acted();
  if (feed_ && state_.waits_for_files())
    calm_timer_.call_at(feed_->gate().next_assessment(), [this] { post(input::Calmer{}); });
  publish_status();
}

void Service::step(const lifecycle::Input& input, Calm calm) {
  const lifecycle::Policy policy{settings_.child.build.has_value(), settings_.on_success,
                                 never_ran_ ? ExitPolicy::quit : settings_.on_failure};
  for (const lifecycle::Action& action : lifecycle::step(state_, policy, input, calm, loop_.time())) {
    std::visit([this](const auto& each) { perform(each); }, action);
  }
}

Calm Service::assess_files(bool is_news) {
  const bool is_very_first_step = state_.generation == 0 && build_started_ == TimePoint() && changed_.empty();
  if (!feed_ || is_very_first_step) return Calm::settled;
  const Calm calm = feed_->gate().assess(!state_.owed.build && state_.generation > 0);
  if (state_.is_about_to_stop() && surroundings_.must_wait_to_stop(is_news)) return Calm::unsettled;
  const bool will_start = !state_.owed.build && state_.child == Child::none;
  return will_start && surroundings_.must_wait_to_start() ? Calm::unsettled : calm;
}

void Service::publish_status() {
  narrator_.publish({.child = child_.get(),
                     .exited_well = last_exit_.succeeded(),
                     .obstacle = feed_ && state_.has_work() ? feed_->gate().obstacle() : std::nullopt,
                     .outdated = feed_ ? feed_->outdated() : std::nullopt});
}

void Service::perform(action::StartBuild /*action*/) {
  narrator_.announce(Announced::build);
  if (feed_) feed_->before_build();
  build_started_ = loop_.time();
  builder_.start();
}

void Service::perform(action::CancelBuild /*action*/) {
  builder_.cancel();
}

void Service::perform(action::Spawn /*action*/) {
  if (std::exchange(told_to_stop_, false) || state_.generation == 1) narrator_.drop_causes();
  narrator_.announce(Announced::restart);
  narrator_.set_result({});
  retry_timer_.cancel();
  signalled_.reset();
  if (feed_) feed_->before_spawn();

  JobSpec spec = job_spec(settings_.child.command, true);
  spec.sockets = lend(ports_);
  spec.reads_stdin = feed_ && !label_;
  spec.foreground = settings_.child.foreground && spec.reads_stdin;
  spec.needs_own_pid = !spec.sockets.empty() || settings_.reload_signal || !settings_.rules.empty();
  if (feed_ && !settings_.child.proxy && !std::holds_alternative<ready::Log>(settings_.child.ready))
    spec.capture = label_;
  const auto on_started = [this] {
    narrator_.emit(event::Started{*child_->pid(), settings_.child.command.text(), has_been_ready()});
    publish_status();
  };
  child_ = std::make_unique<Generation>(
      surroundings_.host, settings_, std::move(spec),
      Generation::Handlers{
          .on_started = on_started,
          .on_ready = [this] { on_child_ready(); },
          .on_late = [this] { on_child_late(); },
          .on_exited = [this](const ExitStatus& status) { on_child_exited(status); },
          .on_gone = [this] { on_child_gone(); },
          .notify = notifier(),
      });
  changed_ = {};
}

void Service::perform(action::Prepare /*action*/) {
  narrator_.announce(Announced::restart);
  publish_status();  // The proxy must hold new requests before it can drain.
  surroundings_.drain([this, generation = state_.generation] {
    if (generation != state_.generation || state_.child != Child::preparing) return;
    const auto prepared = [this, generation] { post(input::Prepared{generation}); };
    if (!settings_.before_reload || !child_) return prepared();
    JobSpec spec = job_spec(*settings_.before_reload, false);
    spec.capture = label_;
    child_->run_hook(spec, leftovers_, prepared);
  });
}

void Service::perform(action::StopChild /*action*/) {
  if (!child_) return;
  told_to_stop_ = !child_->job().status();
  if (told_to_stop_ && !state_.wanted) narrator_.set_result("told to stop");
  if (feed_) feed_->before_stop();
  child_->stop();
}

void Service::perform(action::SignalChild /*action*/) {
  narrator_.announce(Announced::signal);
  const int signal = settings_.reload_signal.value_or(SIGHUP);
  if (feed_) feed_->remove_old_bytecode();
  if (child_) child_->signal(signal);
  signalled_ = loop_.time();
  changed_ = {};
  narrator_.tell_signalled(signal);
}

void Service::perform(action::KeepChild /*action*/) {
  changed_ = {};
  narrator_.set_result("the build changed nothing");
  narrator_.emit(event::Kept{});
}

void Service::perform(action::Refresh /*action*/) {
  narrator_.announce(Announced::refresh);
  narrator_.emit(event::Refreshed{std::exchange(changed_, {}).are_all_stylesheets()});
}

void Service::perform(action::HandleExit action) {
  narrator_.emit(event::Exited{last_exit_, action.policy, action.delay, never_ran_});
  if (action.policy == ExitPolicy::restart) retry_after(action.delay);
}

void Service::on_build_done(const Task::Result& result) {
  if (feed_) feed_->after_build();  // A change that it finds makes this a cancelled build.
  narrator_.tell_build_end(result, loop_.time() - build_started_, child_ && child_->pid());
  post(input::BuildEnded{result.status.succeeded()});
}

void Service::on_child_ready() {
  const Duration elapsed = child_->age();
  if (feed_) feed_->on_ready();
  narrator_.tell_ready(*child_, elapsed, feed_ ? feed_->outdated() : std::nullopt);
  post(input::Ready{state_.generation});
}

void Service::on_child_late() {
  narrator_.tell_late(*child_);
  publish_status();
}

void Service::on_child_exited(const ExitStatus& status) {
  if (told_to_stop_) return;
  // A child that is still starting may have no handler for the reload signal yet.
  if (signalled_ && loop_.time() - *signalled_ < 1s &&
      status.signal == settings_.reload_signal.value_or(SIGHUP)) {
    return restart("the reload signal ended the child", false);
  }
  const bool shell_could_not = settings_.child.command.is_shell_text &&
                               (status.code == 126 || status.code == 127) && child_->age() < 1s;
  never_ran_ = surroundings_.is_original && state_.generation == 1 && !settings_.child.build &&
               (!status.start_error.empty() || shell_could_not);
  last_exit_ = status;
  narrator_.tell_exit(*child_, status);
  if (feed_ && !status.succeeded()) feed_->on_failure();
  post(input::Exited{state_.generation, status,
                     status.succeeded() && !addresses_of(child_->job().processes()).empty()});
  // These end with no change to a file: an executable caught in mid-link may come back with its old bytes.
  if (status.may_pass) {
    retry_after(1s);
  } else if (feed_ && !status.start_error.empty() && feed_->gate().find_obstacle()) {
    retry_after(0s);
  }
}

void Service::on_child_gone() {
  narrator_.tell_gone(*child_, told_to_stop_);
  child_.reset();
  if (feed_) feed_->gate().renew_patience();
  post(input::Gone{state_.generation});
}

void Service::retry_after(Duration delay) {
  retry_timer_.call_later(delay,
                          [this, generation = state_.generation] { post(input::RetryDue{generation}); });
}

JobSpec Service::job_spec(const Command& command, bool is_child) {
  const auto environment = [this, folder = command.folder, is_child] {
    Environment variables = settings_.child.environment();
    variables["RELOADER_CHANGED"] = changed_.as_variable(folder);
    if (is_child) variables["RELOADER_GENERATION"] = std::to_string(state_.generation);
    if (feed_ && is_child) feed_->prepare_child(variables);
    if (feed_ && !is_child) feed_->prepare_build(variables);
    return variables;
  };
  return {.command = command,
          .environment = environment,
          .lock = surroundings_.lock,
          .capture = label_.value_or(Label())};
}

Notifier Service::notifier() {
  return [this](Level level, const std::string& text) { narrator_.notify(level, text); };
}

}  // namespace reloader
