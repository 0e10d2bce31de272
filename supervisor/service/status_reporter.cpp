#include "supervisor/service/status_reporter.hpp"

#include <fmt/format.h>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/service/status.hpp"

namespace reloader {

using lifecycle::Build;
using lifecycle::Child;
using Outlook = Status::Outlook;

StatusReporter::StatusReporter(const ServiceSettings& settings, const lifecycle::State& state, Observer emit)
    : settings_(settings), state_(state), emit_(std::move(emit)) {
  status_.service = settings.title();
}

void StatusReporter::announce(event::Changed::Action action) {
  const ChangedPaths paths = std::exchange(unannounced_, {});
  const std::string other = std::exchange(other_cause_, {});
  if (paths.empty() && other.empty()) return;
  const std::string& root = settings_.trees.project_root;
  cause_ = other.empty() ? paths.describe(root) : other;
  emit(event::Changed{cause_, paths.shortened(root), action});
}

void StatusReporter::set_result(std::string result, std::string output) {
  result_ = std::move(result);
  output_ = std::move(output);
}

void StatusReporter::tell_build_end(const OneShot::Result& result, std::string_view step, Duration elapsed,
                                    bool old_code_runs) {
  if (state_.build == Build::cancelling) return emit(event::BuildCancelled{});
  const ExitStatus& status = result.status;
  if (!status.succeeded()) {
    set_result(fmt::format("{} {}{}", step, status.start_error.empty() ? "" : "failed: ", status.describe()),
               result.output);
  } else if (state_.child == Child::ready) {
    set_result("built");
  }
  emit(event::BuildFinished{status, std::string(step), elapsed, old_code_runs});
}

void StatusReporter::tell_ready(const Generation& child, Duration elapsed,
                                const std::optional<std::string>& outdated) {
  has_been_ready_ = true;
  emit(event::Ready{child.address(), !child.address() || child.ports().may_speak_http(child.address()->port),
                    elapsed});
  if (state_.build == Build::failed) {
    notify(event::Notice::Level::warning, "the build has failed, so that is old code");
  } else {
    set_result("ready in " + format_duration(elapsed));
  }
  if (outdated) notify(event::Notice::Level::warning, *outdated + "; old code is running");
}

void StatusReporter::tell_late(const Generation& child) {
  const std::string problem =
      fmt::format("not ready after {}: {}", format_duration(settings_.ready_timeout),
                  child.own_reloader() ? "it may have crashed unseen, since " + *child.own_reloader()
                                       : child.last_probe());
  if (state_.build != Build::failed) set_result(problem, child.job().output());
  emit(event::NotReady{
      problem, settings_.child.ready != ReadySpec() || settings_.child.proxy || child.own_reloader()});
}

void StatusReporter::tell_own_reloader(const Generation& child) {
  if (std::exchange(own_reloader_, child.own_reloader()) != child.own_reloader())
    notify(event::Notice::Level::warning, *own_reloader_);
}

void StatusReporter::tell_exit(const Generation& child, const ExitStatus& status) {
  const std::string output = child.job().output();
  if (state_.task_has_passed) {
    has_been_ready_ = true;
    emit(event::Ready{std::nullopt, false, child.age(), true});
  }
  if (state_.build != Build::failed)
    set_result(state_.task_has_passed ? "passed in " + format_duration(child.age()) : status.describe(),
               output);
  const auto& proxy = settings_.child.proxy;
  if (proxy && !has_been_ready_ && contains(lowercase(output), "already in use"))
    notify(event::Notice::Level::warning,
           fmt::format("the proxy has port {}; the server needs another", proxy->port));
}

void StatusReporter::tell_gone(const Generation& child, bool was_stopped) {
  if (was_stopped) emit(event::Stopped{*child.job().status(), child.job().needed_killing()});
  if (state_.child != Child::ready) return;
  set_result("the daemon that it left has ended");
  notify(event::Notice::Level::error, result_ + "; waiting for a change");
}

void StatusReporter::tell_signalled(int signal, std::vector<std::string> assets) {
  set_result("sent " + signal_name(signal));
  notify(event::Notice::Level::info, result_);
  emit(event::Refreshed{std::move(assets)});
}

void StatusReporter::publish(const Facts& facts) {
  const Generation* child = facts.child;
  if (std::exchange(obstacle_, facts.obstacle) != facts.obstacle && obstacle_) {
    notify(event::Notice::Level::warning,
           *obstacle_ + (child != nullptr ? "; old code is running until that is fixed"
                                          : "; waiting until that is fixed"));
  }
  Status status{.service = settings_.title(),
                .phase = phase_of(state_),
                .outlook = outlook_of(state_, {obstacle_.has_value(), facts.outdated.has_value(),
                                               child != nullptr && child->is_late()}),
                .is_checking = state_.is_checking,
                .generation = state_.generation,
                .pid = child != nullptr ? child->pid() : std::nullopt,
                .address = child != nullptr ? child->address() : std::nullopt,
                .cause = is_first_start() ? "first start" : cause_,
                .result = result_,
                .output = {}};
  if (state_.paused || state_.is_postponed || state_.is_queued) {
    status.result = state_.paused         ? "paused until \"reloader resume\""
                    : state_.is_postponed ? "postponed until the first change"
                                          : "a change waits for it to exit";
  } else if (obstacle_ || status.outlook == Outlook::outdated) {
    status.result = obstacle_ ? *obstacle_ : *facts.outdated;
  } else if (status.outlook == Outlook::failed) {
    status.output = output_;
  }
  if (std::exchange(is_queued_, state_.is_queued) != state_.is_queued && is_queued_)
    notify(event::Notice::Level::info, status.result);
  if (status == status_) return;
  status_ = std::move(status);
  emit(status_);
}

}  // namespace reloader
