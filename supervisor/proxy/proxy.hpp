#pragma once

#include <list>
#include <memory>
#include <vector>

#include "supervisor/proxy/connection.hpp"
#include "supervisor/ready/held_sockets.hpp"

namespace reloader {

/// A front door that stays open while the server behind it restarts. It follows one service's events.
class Proxy : Immovable {
 public:
  Proxy(IOLoop& loop, HeldPort port);

  /// Both are called from the loop.
  struct Handlers {
    Notifier notify;
    Callback on_refused_by_server;
  };

  void configure(const ServiceSettings& settings, Handlers handlers);
  const HeldPort& port() const { return port_; }

  void observe(const Event& event);

  /// Calls `done` once no request is in flight, or after the stop timeout. False, and no call, if none is
  /// now.
  bool drain(Callback done);
  /// Calls a pending `done` now.
  void end_drain();

 private:
  void accept(Fd socket);
  void on_status(const Status& status);
  void show_assets(const std::vector<std::string>& paths, std::string_view cause);
  void publish_version();
  void update_message();
  bool has_room();
  void log_refusal(const std::string& text);
  bool has_requests_in_flight() const;

  IOLoop& loop_;
  HeldPort port_;
  Duration stop_timeout_{};
  ProxyState state_;
  std::string instance_;
  int page_version_ = 0;
  int asset_version_ = 0;
  std::string assets_;  ///< The cause of the last swap, and the names of its files.
  /// If nothing but stylesheets and images has changed since what pages show, those.
  std::optional<std::vector<std::string>> unshown_assets_;
  Handlers handlers_;
  std::string last_refusal_;
  TimePoint refused_at_;
  Timer message_timer_{loop_};
  Timer refused_timer_{loop_};
  /// What a page load would show: a generation, or a failure.
  std::optional<std::size_t> shown_;
  bool shows_failure_ = false;
  Callback on_drained_;
  Timer drain_timer_{loop_};
  std::list<std::optional<Connection>> connections_;
  std::vector<std::unique_ptr<AcceptHandler>> listeners_;
};

}  // namespace reloader
