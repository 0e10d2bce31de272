#include "cli/smoke/smoke_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "supervisor/ready/ports.hpp"

namespace reloader {
namespace {

/// An open port proves little: gunicorn opens it before it imports the application.
constexpr Duration kStayUp = 1s;

std::string about(const std::string& service, const std::string& text) {
  return service.empty() ? text : service + ": " + text;
}

std::optional<std::string> judge_stop(const event::Stopped& stop, const ServiceSettings& settings) {
  if (stop.killed) {
    return fmt::format("it was still running {} after {}, and had to be killed",
                       format_duration(settings.stop_timeout), signal_name(settings.stop_signal));
  }
  if (stop.status.succeeded() || stop.status.shell_code() == 128 + settings.stop_signal) return std::nullopt;
  return fmt::format("it {} while stopping", stop.status.describe());
}

}  // namespace

SmokeRun::SmokeRun(Host& host, Supervisor& supervisor, const SmokeSettings& settings)
    : host_(host),
      supervisor_(supervisor),
      settings_(settings),
      observer_(supervisor.add_observer([this](const Event& event) { observe(event); })) {}

void SmokeRun::begin(const std::vector<ServiceSettings>& services) {
  open_step("start");
  deadline_.call_later(settings_.timeout, [this] {
    std::string problem = "the run took longer than --timeout " + format_duration(settings_.timeout);
    for (const Service* service : supervisor_.services()) {
      if (service->state().child == lifecycle::Child::starting)
        problem += "; " + about(service->settings().name, service->child()->last_probe());
    }
    fail(problem);
    supervisor_.kill();
  });
  try {
    for (const ServiceSettings& service : services) {
      if (const auto taken = describe_taken_port(endpoint_of(service.child.ready)))
        return fail(about(service.name, *taken));
    }
    supervisor_.apply(services, {});
  } catch (const std::runtime_error& error) {
    return fail(error.what());
  }
  plan_checks();
  awaits_ready_ = true;
}

void SmokeRun::fail(const std::string& problem, std::optional<std::string> output) {
  if (has_failed()) return;
  close_step();
  steps_.back().failure = problem;
  steps_.back().output = output ? std::move(*output) : children_output();
  plan_.clear();
  pause_.cancel();
  request_.reset();
  if (command_) command_->kill();
  supervisor_.shut_down();
}

const std::vector<SmokeStep>& SmokeRun::conclude() {
  if (!has_failed()) close_step();
  command_.reset();
  return steps_;
}

void SmokeRun::observe(const Event& event) {
  if (const auto* stop = std::get_if<event::Stopped>(&event.what)) {
    const Service& service = *supervisor_.services(event.service).front();
    if (const auto problem = judge_stop(*stop, service.settings()))
      fail(about(event.service, *problem), service.child()->job().output());
  } else if (const auto* exit = std::get_if<event::Exited>(&event.what);
             exit != nullptr && exit->next == ExitPolicy::quit) {
    const std::string problem =
        exit->status.start_error.empty()
            ? fmt::format("it {}{}", exit->status.describe(), exit->task_time ? "" : " by itself")
            : exit->status.start_error;
    fail(about(event.service, problem), supervisor_.services(event.service).front()->child()->job().output());
  } else if (const auto* status = std::get_if<Status>(&event.what)) {
    if (status->outlook == Status::Outlook::failed && !supervisor_.is_shutting_down())
      fail(about(event.service, status->result), status->output);
    await_ready();
  }
}

void SmokeRun::open_step(const std::string& name) {
  if (!steps_.empty()) close_step();
  steps_.push_back(
      {reloads_done_ > 0 && name != "stop" ? fmt::format("reload {}: {}", reloads_done_, name) : name});
  step_began_ = host_.loop.time();
}

void SmokeRun::close_step() {
  steps_.back().elapsed = host_.loop.time() - step_began_;
}

void SmokeRun::go_on() {
  pause_.call_later(0s, [this] {
    if (plan_.empty()) return;
    const Callback step = std::move(plan_.front());
    plan_.pop_front();
    step();
  });
}

/// Plans what follows readiness: the checks, and then a reload or the stop.
void SmokeRun::plan_checks() {
  std::vector<Service*> services = supervisor_.services();
  const auto has_default_ready = [](const Service* service) {
    return service->settings().child.ready == ReadySpec();
  };
  if (settings_.checks.empty() && std::ranges::any_of(services, has_default_ready)) {
    plan_.emplace_back([this] {
      open_step("stay up for " + format_duration(kStayUp));
      pause_.call_later(kStayUp, [this] { go_on(); });
    });
  }
  for (const auto& each : settings_.checks) {
    plan_.emplace_back([this, &each] { std::visit([this](const auto& what) { check(what); }, each); });
  }
  if (reloads_done_ == settings_.reloads) {
    plan_.emplace_back([this] {
      open_step("stop");
      supervisor_.shut_down();
    });
    return;
  }
  // One at a time, so that each finds those that it comes after running.
  std::erase_if(services, [this](const Service* service) {
    return service->settings().child.is_task() && supervisor_.services().back() != service;
  });
  for (Service* service : services) {
    plan_.emplace_back(
        [this, service, is_first = service == services.front(), is_last = service == services.back()] {
          if (is_first) ++reloads_done_;
          if (is_last) plan_checks();
          open_step(about(service->settings().name, "restart"));
          service->restart(fmt::format("reload {} of {}", reloads_done_, settings_.reloads), false);
          awaits_ready_ = true;
        });
  }
}

void SmokeRun::await_ready() {
  const auto is_ready = [](const Service* service) {
    return service->status().outlook == Status::Outlook::ready;
  };
  if (!awaits_ready_ || !std::ranges::all_of(supervisor_.services(), is_ready)) return;
  awaits_ready_ = false;
  go_on();
}

void SmokeRun::check(const Command& command) {
  open_step("check " + command.text());
  const auto environment = [this] {
    const Service& service = front_service();
    Environment variables = service.settings().child.environment();
    const auto& proxy = service.settings().child.proxy;
    if (const auto address = proxy ? resolve(*proxy).front() : service.status().address) {
      variables["PORT"] = std::to_string(address->port);
      variables["RELOADER_URL"] = address->url();
    }
    return variables;
  };
  command_.emplace(host_, JobSpec{.command = command, .environment = environment}, OneShot::Leftovers::kill,
                   [this](const OneShot::Result& result) {
                     if (result.status.succeeded()) return go_on();
                     fail((result.status.start_error.empty() ? "it " : "") + result.status.describe());
                   });
}

/// Of several services, the last with a port is the one that needs the others.
const Service& SmokeRun::front_service() const {
  const std::vector<Service*> services = supervisor_.services();
  const auto found = std::find_if(services.rbegin(), services.rend(),
                                  [](const Service* each) { return each->status().address.has_value(); });
  return found != services.rend() ? **found : *services.back();
}

void SmokeRun::check(const Url& given) {
  open_step("check " + (given.endpoint.port == 0 ? given.target : given.text()));
  const std::optional<Address>& own = front_service().status().address;
  if (given.endpoint.port == 0 && !own) return fail("the server listens on no port");
  const Url url = given.endpoint.port != 0 ? given : Url{{own->ip, own->port}, own->text(), given.target};
  std::vector<Address> ours;
  for (Service* service : supervisor_.services()) {
    service->look_at_ports();
    if (service->child() != nullptr)
      std::ranges::copy(service->child()->ports().listening(), std::back_inserter(ours));
    if (const auto& proxy = service->settings().child.proxy)
      std::ranges::copy(resolve(*proxy), std::back_inserter(ours));
  }
  const auto address = find_address(ours, url.endpoint);
  if (!address) {
    const auto taken = describe_taken_port(url.endpoint);
    return fail(fmt::format("the server does not listen on port {}{}", url.endpoint.port,
                            taken ? "; " + *taken : ""));
  }
  request_.emplace(host_.loop, *address, url, [this](const HttpGet::Result& result) {
    request_.reset();
    if (result.status / 100 == 2) return go_on();
    fail(result.description);
  });
}

std::string SmokeRun::children_output() const {
  std::string output;
  for (const Service* service : supervisor_.services()) {
    if (service->child() != nullptr) output += service->child()->job().output();
  }
  return output;
}

}  // namespace reloader
