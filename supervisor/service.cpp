#include "supervisor/service.hpp"

#include <fmt/core.h>

#include <cstring>

#include "supervisor/outlook.hpp"

namespace reloader {

namespace action = lifecycle::action;
namespace input = lifecycle::input;
using lifecycle::Build;
using lifecycle::Child;
using lifecycle::Effect;
using Announced = event::Changed::Action;
using Level = event::Notice::Level;

Service::Service(Surroundings surroundings, ServiceSettings settings)
    : surroundings_(std::move(surroundings)),
      settings_(std::move(settings)),
      armed_(surroundings_.watching == nullptr) {
  status_.service = settings_.title();
  sockets_.hold(settings_.child.listen);
  builder_.owe_build(settings_.child.build);
  if (armed_) return;
  feed_.emplace(loop_, *surroundings_.watching, settings_,
                ChangeFeed::Handlers{
                    .on_armed =
                        [this] {
                          if (!std::exchange(armed_, true)) emit(status_);
                        },
                    .on_change = [this](const std::string& path,
                                        const Consequence& consequence) { on_change(path, consequence); },
                    .on_batch_end = [this] { post(input::Changed{std::exchange(batch_, {})}); },
                    .processes = [this] { return child_ ? child_->job().processes() : std::vector<pid_t>(); },
                    .notify = [this](Level level, const std::string& text) { notify(level, text); },
                });
}

void Service::reconfigure(ServiceSettings settings, const std::string& cause) {
  if (settings == settings_) return;
  sockets_.hold(settings.child.listen);
  const bool needs_restart = settings.child != settings_.child;
  const bool has_new_rules = settings.rules != settings_.rules;
  settings_ = std::move(settings);
  if (has_new_rules) builder_.forget_tasks();
  if (feed_) feed_->reconfigure();
  if (needs_restart || (has_new_rules && state_.build == Build::failed)) restart(cause, true);
}

void Service::kill() {
  stop();
  builder_.kill();
  if (child_) child_->kill();
}

void Service::restart(const std::string& cause, bool with_build) {
  other_cause_ = cause;
  const bool builds = with_build && (settings_.child.build || state_.build != Build::idle);
  if (with_build) builder_.owe_build(settings_.child.build);
  if (feed_) feed_->gate().renew_patience();
  post(input::Changed{{.effect = Effect::restart, .build = builds}});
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
  if (!state_.is_building() || consequence.demand.build) unannounced_.add(path);
}

/// Actions cause inputs of their own, which wait their turn.
void Service::post(lifecycle::Input input) {
  inputs_.push_back(std::move(input));
  if (inputs_.size() > 1) return;
  for (; !inputs_.empty(); inputs_.pop_front()) {
    try {
      digest(inputs_.front());
    } catch (const std::exception& error) {
      notify(Level::error, error.what());
    }
  }
  calm_timer_.cancel();
  if (feed_ && state_.has_work()) {
    const bool waits_for_files =
        !state_.is_building() && state_.child != Child::preparing && state_.child != Child::stopping;
    if (waits_for_files || state_.owed.build)
      calm_timer_.call_at(feed_->gate().next_assessment(), [this] { post(input::Calmer{}); });
  } else if (feed_) {
    feed_->gate().settle().on_acted();
  }
  publish_status();
}

void Service::digest(const lifecycle::Input& input) {
  const lifecycle::Policy policy{settings_.child.build.has_value(), settings_.on_success,
                                 never_ran_ ? ExitPolicy::quit : settings_.on_failure};
  const auto run = [&](const lifecycle::Input& next, lifecycle::Calm calm) {
    for (const lifecycle::Action& action : lifecycle::step(state_, policy, next, calm, loop_.time())) {
      std::visit([this](const auto& each) { perform(each); }, action);
    }
  };
  // The files are only looked at if there is work, and last of all, so that the answer is fresh.
  run(input, lifecycle::Calm::unsettled);
  if (!state_.has_work()) return;
  if (feed_) feed_->catch_up();
  if (inputs_.size() > 1) return;
  const bool is_first = state_.generation == 0 && changed_.empty() && !state_.is_building();
  run(input::Calmer{}, !feed_ || (is_first && state_.owed.build == policy.has_build)
                           ? lifecycle::Calm::settled
                           : feed_->gate().assess(!state_.owed.build && state_.generation > 0));
}

void Service::perform(action::StartBuild /*action*/) {
  announce(Announced::build);
  if (feed_) feed_->before_build();
  build_started_ = loop_.time();
  builder_.start();
}

void Service::perform(action::CancelBuild /*action*/) {
  builder_.cancel();
}

void Service::perform(action::Spawn /*action*/) {
  // Changes that came in during the stop belong to the restart that has been announced.
  if (told_to_stop_ && other_cause_.empty()) unannounced_ = {};
  announce(Announced::restart);
  retry_timer_.cancel();
  if (feed_) feed_->before_spawn();
  const int generation = state_.generation;
  JobSpec spec = job_spec(settings_.child.command, [this, generation](Environment& environment) {
    environment["RELOADER_GENERATION"] = std::to_string(generation);
    if (feed_) feed_->prepare_child(environment);
  });
  spec.sockets = sockets_.lend();
  spec.reads_stdin = feed_ && !label_;
  spec.foreground = settings_.child.foreground && spec.reads_stdin;
  spec.needs_own_pid = !spec.sockets.empty() || settings_.reload_signal;
  if (feed_ && !settings_.child.proxy && !std::holds_alternative<ready::Log>(settings_.child.ready))
    spec.capture = label_;
  child_ = std::make_unique<Generation>(surroundings_.host, settings_, std::move(spec),
                                        child_handlers(generation));
  changed_ = {};
  result_.clear();
  failure_output_.clear();
  signalled_.reset();
  told_to_stop_ = false;
}

void Service::perform(action::Prepare /*action*/) {
  announce(Announced::restart);
  publish_status();  // The proxy must hold new requests before it can drain.
  surroundings_.drain([this, generation = state_.generation] {
    if (generation != state_.generation || state_.child != Child::preparing) return;
    const auto prepared = [this, generation] { post(input::Prepared{generation}); };
    if (!settings_.before_reload || !child_) return prepared();
    JobSpec spec = job_spec(*settings_.before_reload, [this](Environment& environment) {
      if (feed_) feed_->prepare_build(environment);
    });
    spec.capture = label_;
    child_->run_hook(spec, leftovers_, prepared);
  });
}

void Service::perform(action::StopChild /*action*/) {
  if (!child_) return;
  told_to_stop_ = !child_->job().status();
  if (feed_) feed_->before_stop();
  child_->stop();
}

void Service::perform(action::SignalChild /*action*/) {
  announce(Announced::signal);
  const int signal = settings_.reload_signal.value_or(SIGHUP);
  if (child_) child_->signal(signal);
  signalled_ = loop_.time();
  changed_ = {};
  result_ = "sent " + signal_name(signal);
  notify(Level::info, result_);
  emit(event::Refreshed{false});
}

void Service::perform(action::KeepChild /*action*/) {
  changed_ = {};
  result_ = "the build changed nothing";
  emit(event::Kept{});
}

void Service::perform(action::Refresh /*action*/) {
  announce(Announced::refresh);
  emit(event::Refreshed{std::exchange(changed_, {}).are_all_stylesheets()});
}

void Service::perform(action::HandleExit exit) {
  emit(event::Exited{last_exit_, exit.policy, exit.delay, never_ran_});
  if (exit.policy != ExitPolicy::restart) return;
  retry_timer_.call_later(exit.delay,
                          [this, generation = state_.generation] { post(input::RetryDue{generation}); });
}

Builder::Handlers Service::builder_handlers() {
  return {
      .make_spec =
          [this](const Command& command) {
            return job_spec(command, [this](Environment& environment) {
              if (feed_) feed_->prepare_build(environment);
            });
          },
      .on_step =
          [this](const Command& command) {
            emit(event::BuildStarted{command.text(), cause_ == kFirstStart});
          },
      .on_done = [this](const Task::Result& result) { on_build_done(result); },
  };
}

void Service::on_build_done(const Task::Result& result) {
  if (feed_) feed_->after_build();  // A change that it finds makes this a cancelled build.
  if (state_.build == Build::cancelling) {
    emit(event::BuildCancelled{});
  } else {
    if (!result.status.succeeded()) {
      result_ = "the build " + (result.status.start_error.empty() ? result.status.describe()
                                                                  : "failed: " + result.status.start_error);
      failure_output_ = result.output;
    } else if (state_.child == Child::ready) {
      result_ = "built";
    }
    emit(event::BuildFinished{result.status, loop_.time() - build_started_, child_ && child_->pid()});
  }
  post(input::BuildEnded{result.status.succeeded()});
}

Generation::Handlers Service::child_handlers(int generation) {
  return {
      .on_started =
          [this] {
            emit(event::Started{*child_->pid(), settings_.child.command.text(), has_been_ready_});
            publish_status();
          },
      .on_ready = [this, generation] { on_child_ready(generation); },
      .on_late =
          [this] {
            result_ = fmt::format("not ready after {}: {}", format_duration(settings_.ready_timeout),
                                  child_->last_probe());
            failure_output_ = child_->job().output();
            emit(event::NotReady{result_, settings_.child.ready != ReadySpec() || settings_.child.proxy});
            publish_status();
          },
      .on_exited = [this, generation](const ExitStatus& status) { on_child_exited(generation, status); },
      .on_gone = [this, generation] { on_child_gone(generation); },
      .notify = [this](Level level, const std::string& text) { notify(level, text); },
  };
}

void Service::on_child_ready(int generation) {
  const Duration elapsed = child_->age();
  has_been_ready_ = true;
  if (feed_) feed_->on_ready();
  if (state_.build != Build::failed) result_ = "ready in " + format_duration(elapsed);
  emit(event::Ready{child_->address(), elapsed});
  if (const auto outdated = feed_ ? feed_->outdated() : std::nullopt)
    notify(Level::warning, *outdated + "; old code is running");
  if (state_.build == Build::failed) notify(Level::warning, "the build has failed, so that is old code");
  post(input::Ready{generation});
}

void Service::on_child_exited(int generation, const ExitStatus& status) {
  if (told_to_stop_) return;
  // A child that is still starting may have no handler for the reload signal yet.
  const bool died_of_reload = signalled_ && loop_.time() - *signalled_ < 1s &&
                              status.signal == settings_.reload_signal.value_or(SIGHUP);
  if (died_of_reload) return restart("the reload signal ended the child", false);

  last_exit_ = status;
  const bool shell_could_not = settings_.child.command.is_shell_text &&
                               (status.code == 126 || status.code == 127) && child_->age() < 1s;
  never_ran_ = surroundings_.is_original && generation == 1 && !settings_.child.build &&
               (!status.start_error.empty() || shell_could_not);
  if (state_.build != Build::failed) {
    result_ = status.describe();
    failure_output_ = child_->job().output();
  }
  if (feed_ && !status.succeeded()) feed_->on_failure();
  post(input::Exited{generation, status});
  // The executable may have been caught in mid-link, and come back with its old bytes, which is no change.
  const bool may_pass = status.start_error.ends_with(std::strerror(ETXTBSY)) ||
                        status.start_error.ends_with(std::strerror(EAGAIN)) ||
                        status.start_error.ends_with(std::strerror(EMFILE)) ||
                        status.start_error.ends_with(std::strerror(ENOMEM));
  if (feed_ && !status.start_error.empty() && (may_pass || feed_->gate().find_obstacle())) {
    retry_timer_.call_later(may_pass ? 1s : 0s, [this, generation] { post(input::RetryDue{generation}); });
  }
}

void Service::on_child_gone(int generation) {
  if (told_to_stop_) emit(event::Stopped{*child_->job().status(), child_->job().needed_killing()});

  child_.reset();
  if (feed_) feed_->gate().renew_patience();
  post(input::Gone{generation});
}

JobSpec Service::job_spec(const Command& command, std::function<void(Environment&)> adjust) const {
  return {.command = command,
          .environment =
              [this, folder = command.folder, adjust = std::move(adjust)] {
                Environment environment = settings_.child.environment();
                environment["RELOADER_CHANGED"] = changed_.as_variable(folder);
                adjust(environment);
                return environment;
              },
          .lock = surroundings_.lock,
          .capture = label_.value_or(Label())};
}

void Service::announce(Announced action) {
  const ChangedPaths paths = std::exchange(unannounced_, {});
  const std::string other = std::exchange(other_cause_, {});
  if (paths.empty() && other.empty()) return;
  const std::string& root = settings_.trees.project_root;
  cause_ = other.empty() ? paths.describe(root) : other;
  emit(event::Changed{cause_, paths.shortened(root), action});
}

void Service::publish_status() {
  const std::optional<std::string> obstacle =
      feed_ && state_.has_work() ? feed_->gate().obstacle() : std::nullopt;
  if (std::exchange(mentioned_obstacle_, obstacle) != obstacle && obstacle) {
    notify(Level::warning, *obstacle + (child_ ? "; old code is running until that is fixed"
                                               : "; waiting until that is fixed"));
  }
  const std::optional<std::string> outdated = obstacle || !feed_ ? obstacle : feed_->outdated();
  Status status{.service = settings_.title(),
                .phase = phase_of(state_, last_exit_.succeeded()),
                .outlook = outlook_of(state_, {.late = child_ && child_->is_late(),
                                               .obstructed = obstacle.has_value(),
                                               .outdated = outdated.has_value()}),
                .generation = state_.generation,
                .pid = child_ ? child_->pid() : std::nullopt,
                .address = child_ ? child_->address() : std::nullopt,
                .cause = cause_,
                .result = result_,
                .output = {}};
  if (obstacle || status.outlook == Status::Outlook::outdated) {
    status.result = *outdated;
  } else if (status.outlook == Status::Outlook::failed) {
    status.output = failure_output_;
  }
  if (status == status_) return;
  status_ = std::move(status);
  emit(status_);
}

void Service::emit(decltype(Event::what) what) const {
  surroundings_.emit({settings_.name, state_.generation, std::move(what)});
}

}  // namespace reloader
