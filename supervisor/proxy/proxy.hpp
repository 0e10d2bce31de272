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
  Proxy(IOLoop& loop, HeldPort port, const ServiceSettings& settings);

  void configure(const ServiceSettings& settings);
  const HeldPort& port() const { return port_; }

  void observe(const Event& event);

  /// Calls `done` once no request is in flight, or after the stop timeout. False, and no call, if none is
  /// now.
  bool drain(Callback done);
  /// Calls a pending `done` now.
  void abandon_drain();

 private:
  void accept(Fd socket);
  void on_status(const Status& status);
  void publish_version();
  bool has_requests_in_flight() const;

  IOLoop& loop_;
  HeldPort port_;
  Duration stop_timeout_{};
  ProxyState state_;
  std::string instance_;
  int page_version_ = 0;
  int style_version_ = 0;
  /// What a page load would show: a generation, or a failure.
  std::optional<std::size_t> shown_;
  Callback on_drained_;
  Timer drain_timer_{loop_};
  std::list<std::optional<Connection>> connections_;
  std::vector<std::unique_ptr<AcceptHandler>> listeners_;
};

}  // namespace reloader
