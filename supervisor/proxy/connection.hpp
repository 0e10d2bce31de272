#pragma once

#include <optional>
#include <string>

#include "supervisor/event.hpp"
#include "supervisor/proxy/exchange.hpp"

namespace reloader {

/// What all of a proxy's connections go by.
struct ProxyState {
  Status status;
  std::string configured_host;
  Duration ready_timeout{};
  bool live_reload = true;
  /// "PAGE STYLES". Pages reload when the first word changes, and swap stylesheets when the second does.
  std::string version;
  std::size_t waiting = 0;
};

/// One client of the proxy. It takes the requests in order, and for each decides whether to forward it,
/// hold it, or answer it here.
class Connection : Immovable {
 public:
  static constexpr std::size_t kMostWaiting = 4096;

  /// `on_step` follows each bit of progress, and should destroy the connection once it is_over().
  Connection(IOLoop& loop, Fd socket, ProxyState& state, Callback on_step);
  ~Connection() { stop_waiting(); }

  /// The state has changed.
  void wake();
  bool is_in_flight() const { return exchange_ && exchange_->is_in_flight(); }
  bool is_over() const { return stage_ == Stage::over; }

 private:
  enum class Stage { reading, routing, forwarding, listening, closing, over };

  void step();
  /// False if there is nothing more to do for now.
  bool advance();
  bool read_head();
  bool route();
  bool wait(Duration patience, int status_afterwards);
  bool forward();
  bool listen();
  bool linger();
  void serve_own(std::string_view path);
  void answer_failure();
  void answer(int status, std::string_view body, std::string_view type = "text/plain");
  void end_request(bool keep_open);
  void stop_waiting();
  bool names_us() const;

  IOLoop& loop_;
  ProxyState& state_;
  Callback on_step_;
  Stage stage_ = Stage::reading;
  IOStream client_;
  HttpParser request_{HttpParser::Kind::request};
  std::optional<Exchange> exchange_;
  std::optional<int> refused_by_;  ///< The generation that did not take this request.
  std::optional<TimePoint> waiting_since_;
  std::string told_version_;
  Timer timer_{loop_};
};

}  // namespace reloader
