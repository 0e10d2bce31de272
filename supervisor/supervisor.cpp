#include "supervisor/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "loop/base/path.hpp"
#include "supervisor/changes/change_feed.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;

bool answers_to(const Service& service, const std::string& name) {
  return service.settings().answers_to(name);
}

bool has_exited(const Service& service) {
  const Status& status = service.status();
  return !status.pid && (service.state().is_postponed || status.phase == Status::Phase::exited ||
                         status.phase == Status::Phase::failed);
}

}  // namespace

std::shared_ptr<Observer> Supervisor::add_observer(Observer observer) {
  auto kept = std::make_shared<Observer>(std::move(observer));
  observers_.emplace_back(kept);
  return kept;
}

void Supervisor::apply(const std::vector<ServiceSettings>& services, const std::string& cause) {
  advance_soon();
  // All that can fail comes first.
  std::list<Member> added;
  std::map<const Member*, const ServiceSettings*> wanted;
  std::vector<std::vector<HeldPort>> ports;
  for (const ServiceSettings& settings : services) {
    const auto known = std::ranges::find(
        members_, settings.name, [](const Member& member) { return member.service->settings().name; });
    Member& member = known != members_.end() ? *known : added.emplace_back();
    try {
      if (is_watching_ && !member.lock) lock(member, settings);
      ports.push_back(sockets_.hold(settings.child.held_endpoints()));
      wanted[&member] = &settings;
    } catch (const AlreadyRunning&) {
      if (!settings.is_implied) throw;
      added.pop_back();
    }
  }
  for (Member& member : added) set_up(member, *wanted.at(&member));
  members_.splice(members_.end(), added);

  // A proxy stays with its port, whichever service has that now.
  std::list<std::unique_ptr<Proxy>> spare;
  for (Member& member : members_) {
    member.retired = !wanted.contains(&member);
    if (!member.proxy ||
        (!member.retired && wanted.at(&member)->child.proxy == member.service->settings().child.proxy))
      continue;
    spare.emplace_back(std::move(member.proxy))->end_drain();
  }
  for (Member& member : members_) {
    if (member.retired) continue;
    member.service->reconfigure(*wanted.at(&member), cause);
    give_proxy(member, spare);
  }
  has_applied_ = true;
  relabel();
}

void Supervisor::lock(Member& member, const ServiceSettings& settings) {
  const WatchSpec& trees = settings.trees;
  member.lock.emplace(trees.project_root, settings.identity());
  if (settings.is_files_only_command)
    member.file_lock.emplace(trees.project_root,
                             fmt::format("the command of {}", name_of(trees.config_file)));
}

void Supervisor::set_up(Member& member, const ServiceSettings& settings) {
  if (is_watching_ && !watching_)
    watching_.emplace(host_.loop, autoreload::start(host_.loop), settings.trees.project_root);
  const auto make_feed = [this](const ServiceSettings& its_settings,
                                Callback on_news) -> std::unique_ptr<Feed> {
    if (!watching_) return std::make_unique<Feed>();
    return std::make_unique<ChangeFeed>(host_.loop, *watching_, its_settings, std::move(on_news));
  };
  member.service.emplace(
      Service::Surroundings{
          .host = host_,
          .make_feed = make_feed,
          .sockets = sockets_,
          .lock = member.lock ? member.lock->fd() : -1,
          .is_smoke = !watching_,
          .is_original = !has_applied_,
          .emit = [this, &member](const Event& event) { on_event(member, event); },
          .on_moved = [this] { advance_soon(); },
          .drain = [&member](Callback done) { return member.proxy && member.proxy->drain(std::move(done)); },
      },
      settings);
}

void Supervisor::give_proxy(Member& member, std::list<std::unique_ptr<Proxy>>& spare) {
  const ServiceSettings& settings = member.service->settings();
  if (!settings.child.proxy) return;
  const HeldPort port = sockets_.hold(*settings.child.proxy);
  for (std::unique_ptr<Proxy>& proxy : spare) {
    if (proxy && proxy->port() == port) member.proxy = std::move(proxy);
  }
  if (!member.proxy) {
    member.proxy = std::make_unique<Proxy>(host_.loop, port);
    emit({settings.name, 0,
          event::Notice{Level::info, "proxy on http://" + local_address(port->front().get()).text()}});
  }
  Service& service = *member.service;
  const auto notify = [this, &service](Level level, const std::string& text) {
    emit({service.settings().name, service.state().generation, event::Notice{level, text}});
  };
  member.proxy->configure(settings, {notify, [&service] { service.look_at_ports(); }});
  member.proxy->observe({{}, 0, member.service->status()});
}

void Supervisor::give_turn(Member& member, const Allowance& allowance, const std::vector<Member*>& all) {
  Service& service = *member.service;
  const std::string name =
      allowance.awaited_build ? all[*allowance.awaited_build]->service->settings().name : "";
  if (std::exchange(member.awaited_build, name) != name && !name.empty()) {
    emit({service.settings().name, service.state().generation,
          event::Notice{Level::info, fmt::format("old code runs until the build of {} has ended", name)}});
  }
  service.set_turn(allowance.turn, allowance.has_dependents);
}

void Supervisor::relabel() {
  constexpr std::array kColours{36, 33, 32, 35, 34, 96, 93, 92, 95, 94};
  const std::vector<Service*> all = services();
  std::size_t width = 0;
  for (const Service* service : all) width = std::max(width, service->settings().name.size());
  for (std::size_t at = 0; at < all.size(); ++at) {
    const Label label{fmt::format("{:{}}", all[at]->settings().name, width),
                      kColours.at(at % kColours.size())};
    all[at]->set_label(all.size() > 1 ? std::optional(label) : std::nullopt);
  }
}

void Supervisor::restart(const std::string& name, const std::string& cause, bool with_build) {
  for (Member& member : members_) {
    if (member.retired || !answers_to(*member.service, name)) continue;
    if (name.empty() && member.service->is_prerequisite() &&
        member.service->status().outlook != Status::Outlook::failed)
      continue;
    member.stopped_by_user = false;
    member.service->restart(cause, with_build);
  }
  advance_soon();
}

void Supervisor::stop(const std::string& name) {
  for (Member& member : members_)
    member.stopped_by_user = member.stopped_by_user || answers_to(*member.service, name);
  if (std::ranges::all_of(members_,
                          [](const Member& member) { return member.stopped_by_user || member.retired; }))
    shut_down();
  advance();
}

void Supervisor::revive(const std::string& cause) {
  for (Service* service : services()) {
    if (has_exited(*service) && (!service->settings().child.is_task() || services().size() == 1))
      service->restart(cause, true);
  }
}

void Supervisor::pause(const std::string& name, bool on) {
  for (Service* service : services(name)) {
    if (service->state().paused.has_value() == on) continue;
    emit({service->settings().name, service->state().generation,
          event::Notice{Level::info, on ? "paused; changes wait until you resume" : "resumed"}});
    service->pause(on);
  }
}

void Supervisor::shut_down() {
  shutting_down_ = true;
  for (Member& member : members_) {
    if (member.lock) member.lock->give_way();
    if (member.file_lock) member.file_lock->give_way();
  }
  advance_soon();
}

void Supervisor::kill() {
  shut_down();
  for (Member& member : members_) member.service->kill();
}

std::vector<Service*> Supervisor::services(const std::string& name) {
  std::vector<Service*> found;
  for (Member& member : members_) {
    if (!member.retired && answers_to(*member.service, name)) found.push_back(&*member.service);
  }
  return found;
}

std::vector<Status> Supervisor::statuses(const std::string& name) const {
  const std::vector<Allowance> allowed = allowances();
  std::vector<const Service*> all;
  for (const Member& member : members_) all.push_back(&*member.service);
  std::vector<Status> found;
  auto allowance = allowed.begin();
  for (const Member& member : members_) {
    std::optional<std::size_t> awaited = (allowance++)->awaited;
    if (member.retired || !answers_to(*member.service, name)) continue;
    Status& status = found.emplace_back(member.service->status());
    if (member.stopped_by_user && status.generation == 0) {
      if (status.phase == Status::Phase::waiting) status.phase = Status::Phase::stopped;
      status.outlook = Status::Outlook::failed;
      status.result = "told to stop";
    }
    if (member.service->state().paused && status.outlook == Status::Outlook::pending)
      status.outlook = Status::Outlook::outdated;
    if (config_problem && status.outlook == Status::Outlook::ready) {
      status.outlook = Status::Outlook::outdated;
      status.result = *config_problem;
    }
    for (; awaited && status.outlook != Status::Outlook::failed; awaited = allowed[*awaited].awaited) {
      const Status& other = all[*awaited]->status();
      status.result = "waiting for " + other.service;
      if (other.outlook != Status::Outlook::failed) continue;
      status.outlook = Status::Outlook::failed;
      status.result += ": " + other.result;
      status.output = other.output;
    }
  }
  return found;
}

void Supervisor::on_event(Member& member, const Event& event) {
  if (member.proxy) member.proxy->observe(event);
  emit(event);
  const Service& service = *member.service;
  if (const auto* late = std::get_if<event::NotReady>(&event.what); late != nullptr && !late->matters) {
    const auto waits = [&](const Member& other) {
      return !other.service->state().wanted &&
             std::ranges::count(other.service->settings().after, service.settings().name) > 0;
    };
    if (std::ranges::any_of(members_, waits))
      emit({event.service, event.generation, event::Notice{Level::warning, late->problem}});
  }
  if (const auto* exit = std::get_if<event::Exited>(&event.what);
      exit != nullptr && exit->next == ExitPolicy::quit)
    shut_down();
}

void Supervisor::advance_soon() {
  if (!advance_timer_.is_pending()) advance_timer_.call_later(0s, [this] { advance(); });
}

void Supervisor::advance() {
  // A service that has left the configuration may hold the port of one that has joined it.
  const bool is_making_room = std::ranges::any_of(
      members_, [](const Member& member) { return member.retired && !member.service->state().is_down(); });
  std::vector<Member*> all;
  for (Member& member : members_) all.push_back(&member);
  const std::vector<Allowance> allowed = allowances();
  for (std::size_t at = 0; at < all.size(); ++at) {
    Member& member = *all[at];
    Service& service = *member.service;
    give_turn(member, allowed[at], all);
    if (is_going(member)) {
      if (!service.state().wanted || !allowed[at].may_go) continue;
      if (!shutting_down_)
        emit({service.settings().name, service.state().generation, event::Notice{Level::info, "stopping"}});
      service.stop();
    } else if (!service.state().wanted && service.feed().is_armed() && !is_making_room &&
               !allowed[at].awaited) {
      service.start();
    }
  }
  const auto is_over = [](const Member& member) {
    return !member.service->state().wanted && member.service->state().is_down();
  };
  members_.remove_if([&](const Member& member) { return member.retired && is_over(member); });
  if (shutting_down_ && std::ranges::all_of(members_, is_over)) std::exchange(on_finished, [] {})();
}

std::vector<Allowance> Supervisor::allowances() const {
  std::map<std::string_view, std::size_t> places;
  for (const Member& member : members_) places.emplace(member.service->settings().name, places.size());
  std::vector<Standing> standings;
  for (const Member& member : members_) {
    const Service& service = *member.service;
    Standing& standing = standings.emplace_back(Standing{{},
                                                         &service.state(),
                                                         service.status().outlook == Status::Outlook::pending,
                                                         service.has_been_ready(),
                                                         is_going(member)});
    for (const std::string& name : service.settings().after) {
      if (const auto place = places.find(name); place != places.end())
        standing.after.push_back(place->second);
    }
  }
  return allowances_for(standings);
}

void Supervisor::emit(const Event& event) const {
  for (const std::weak_ptr<Observer>& weak : observers_) {
    if (const auto observer = weak.lock()) (*observer)(event);
  }
}

}  // namespace reloader
