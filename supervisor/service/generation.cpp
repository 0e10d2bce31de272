#include "supervisor/service/generation.hpp"

#include <fmt/format.h>

#include "loop/base/text.hpp"
#include "supervisor/process/procfs.hpp"
#include "supervisor/ready/own_reloader.hpp"

namespace reloader {

Generation::Generation(Host& host, const ServiceSettings& settings, JobSpec spec, const PortHints& hints,
                       Handlers handlers)
    : host_(host),
      settings_(settings),
      handlers_(std::move(handlers)),
      probe_(host, {.spec = settings.child.ready,
                    .held_sockets = spec.sockets,
                    .for_proxy = settings.child.proxy.has_value(),
                    .processes = [this] { return job_.processes(); },
                    .hints = hints,
                    .check_spec = handlers_.check_spec,
                    .on_ready =
                        [this](const std::optional<Address>& address) {
                          address_ = address;
                          late_ = false;
                          ready_timeout_.cancel();
                          handlers_.on_ready();
                        },
                    .on_unready =
                        [this] {
                          await_ready();
                          handlers_.on_unready();
                        },
                    .on_warning =
                        [this](const std::string& text) {
                          handlers_.notify(event::Notice::Level::warning, text);
                        }}),
      job_(host, with_probe(std::move(spec)), job_handlers()) {}

JobSpec Generation::with_probe(JobSpec spec) {
  spec.environment = [this, base = std::move(spec.environment)] {
    Environment environment = base();
    probe_.prepare(environment);
    return environment;
  };
  return spec;
}

Job::Handlers Generation::job_handlers() {
  return {
      .on_started =
          [this](pid_t pid) {
            pid_ = pid;
            if (!stopping_) {
              probe_.start();
              await_ready();
              look_for_own_reloader(100ms);
            }
            handlers_.on_started();
          },
      .on_exited = [this](const ExitStatus& status) { handlers_.on_exited(status); },
      .on_output = [this](std::string_view bytes) { probe_.on_output(bytes); },
      .on_notice = [this](const std::string& text) { handlers_.notify(event::Notice::Level::info, text); },
      .on_gone =
          [this] {
            job_is_gone_ = true;
            end_if_over();
          },
  };
}

void Generation::await_ready() {
  if (settings_.child.is_task() && !settings_.has_ready_timeout) return;
  ready_timeout_.call_later(settings_.ready_timeout, [this] {
    late_ = true;
    handlers_.on_late();
  });
}

/// It may lie behind npm or a script, which take their time.
void Generation::look_for_own_reloader(Duration delay) {
  own_reloader_timer_.call_later(delay, [this, delay] {
    for (const pid_t pid : job_.processes()) {
      const std::string line = procfs::command_line_of(pid);
      own_reloader_ = advice_on_own_reloader(split(line, {"\0 ", 2}), procfs::environment_of(pid),
                                             settings_.is_narrowed());
      if (own_reloader_) return handlers_.on_own_reloader();
    }
    if (delay < 5s) look_for_own_reloader(2 * delay);
  });
}

void Generation::run_hook(const JobSpec& spec, OneShot::Leftovers leftovers, Callback done) {
  hook_.emplace(host_, spec, leftovers, [this, done = std::move(done)](const OneShot::Result& result) {
    hook_.reset();
    hook_timeout_.cancel();
    if (!result.cancelled && !result.status.succeeded()) {
      handlers_.notify(
          event::Notice::Level::warning,
          fmt::format("before-reload failed ({}); reloading all the same", result.status.describe()));
    }
    if (job_is_gone_) return end_if_over();
    done();
  });
  hook_timeout_.call_later(settings_.stop_timeout, [this] {
    handlers_.notify(event::Notice::Level::warning,
                     fmt::format("before-reload took over {}; reloading without it",
                                 format_duration(settings_.stop_timeout)));
    hook_->kill();
  });
}

void Generation::stop() {
  stopping_ = true;
  job_.stop(settings_.stop_signal, settings_.stop_timeout);
  probe_.stop();
  ready_timeout_.cancel();
  address_.reset();
  if (hook_) hook_->cancel();
}

void Generation::kill() {
  job_.kill();
  if (hook_) hook_->kill();
}

void Generation::end_if_over() {
  if (job_is_gone_ && !hook_) Callback(handlers_.on_gone)();
}

}  // namespace reloader
