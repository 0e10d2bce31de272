#pragma once

#include <optional>
#include <string>

#include "supervisor/event.hpp"
#include "supervisor/proxy/exchange.hpp"
#include "supervisor/proxy/state.hpp"

namespace reloader {

/// What a reload could cancel. Each includes those before it.
enum class Traffic { idle, loading, writing };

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
  bool is_idle() const {
    return stage_ == Stage::reading && client_.input().empty() && client_.backlog() == 0 && has_served_;
  }
  Traffic traffic() const;
  bool is_over() const { return stage_ == Stage::over; }

 private:
  enum class Stage { reading, routing, forwarding, explaining, listening, closing, over };

  void step();
  /// False if there is nothing more to do for now.
  bool advance();
  bool read_head();
  bool route();
  /// False if it has been waited that long, or too many wait already.
  bool keep_waiting(Duration patience);
  bool forward();
  bool listen();
  bool linger();
  void serve_own(std::string_view path);
  bool explain_failure();
  void probe_client(Duration delay);
  void refuse_request(int status, const std::string& problem);
  void answer_failure();
  void answer_error(int status, const std::string& problem, std::string_view output = {},
                    bool is_lasting = false);
  void answer(int status, std::string_view body, std::string_view type = "text/plain");
  void end_request(bool keep_open);
  void stop_waiting();
  bool names_us() const;

  IOLoop& loop_;
  ProxyState& state_;
  Callback on_step_;
  Stage stage_ = Stage::reading;
  IOStream client_;
  Address peer_ = peer_address(client_.fd());
  bool has_served_ = false;
  bool was_held_ = false;
  std::string problem_;
  HttpParser request_{HttpParser::Kind::request};
  std::optional<Exchange> exchange_;
  std::pair<int, Address> routed_to_;  ///< A generation, and where it listens.
  std::optional<std::pair<int, Address>> refused_by_;
  std::optional<TimePoint> waiting_since_;
  std::string told_;
  Timer timer_{loop_};
  Timer probe_timer_{loop_};
};

}  // namespace reloader
