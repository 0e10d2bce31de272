#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/access/observer.hpp"
#include "supervisor/instance/project_lock.hpp"
#include "supervisor/proxy/proxy.hpp"
#include "supervisor/service/service.hpp"
#include "supervisor/start_order.hpp"
#include "watcher/autoreload.hpp"

namespace reloader {

/// All services of one reloader: it starts and stops them in order, and passes their events on.
class Supervisor : Immovable {
 public:
  /// Unless it `is_watching`, nothing is watched or locked, as `smoke` wants it.
  Supervisor(Host& host, bool is_watching) : host_(host), is_watching_(is_watching) {}

  /// The observer is called for as long as what is returned is kept.
  [[nodiscard]] std::shared_ptr<Observer> add_observer(Observer observer);
  /// Reports something that concerns no one service.
  void notify(event::Notice::Level level, const std::string& text) const {
    emit({{}, 0, event::Notice{level, text}});
  }

  /// Makes these the services, starting, stopping or restarting only what differs. Throws if a lock or a
  /// port cannot be had, and then nothing has changed.
  void apply(const std::vector<ServiceSettings>& services, const std::string& cause);

  // An empty name means every service; but a restart of all passes over a task that others come after.
  void restart(const std::string& name, const std::string& cause, bool with_build = true);
  void stop(const std::string& name);
  void pause(const std::string& name, bool on);
  /// Restarts the services whose child has exited; a task only if it is the only one.
  void revive(const std::string& cause);

  /// Stops everything, dependents first, and then calls `on_finished`.
  void shut_down();
  /// Shuts down with SIGKILL.
  void kill();
  bool is_shutting_down() const { return shutting_down_; }
  Callback on_finished = [] {};

  /// Why the last edit of the configuration could not be applied.
  std::optional<std::string> config_problem;

  std::vector<Service*> services(const std::string& name = {});
  /// Each service's own status, unless it waits for one that has failed or runs on outdated settings.
  std::vector<Status> statuses(const std::string& name) const;

 private:
  struct Member {
    std::optional<ProjectLock> lock;
    std::optional<ProjectLock> file_lock;  ///< For a file's only command, whose text an edit may change.
    std::unique_ptr<Proxy> proxy;
    std::optional<Service> service;
    std::string awaited_build;     ///< The service whose build holds up its restart.
    bool stopped_by_user = false;  ///< By `reloader stop SERVICE`.
    bool retired = false;          ///< No longer in the configuration.
  };

  static void lock(Member& member, const ServiceSettings& settings);
  void set_up(Member& member, const ServiceSettings& settings);
  void give_proxy(Member& member, std::list<std::unique_ptr<Proxy>>& spare);
  void give_turn(Member& member, const Allowance& allowance, const std::vector<Member*>& all);
  void relabel();
  void on_event(Member& member, const Event& event);
  void advance_soon();
  void advance();
  bool is_going(const Member& member) const {
    return member.stopped_by_user || member.retired || shutting_down_;
  }
  std::vector<Allowance> allowances() const;
  void emit(const Event& event) const;

  Host& host_;
  bool is_watching_;
  std::optional<Watching> watching_;
  std::vector<std::weak_ptr<Observer>> observers_;
  HeldSockets sockets_;
  std::list<Member> members_;
  bool has_applied_ = false;
  bool shutting_down_ = false;
  Timer advance_timer_{host_.loop};
};

}  // namespace reloader
