#pragma once

#include <optional>
#include <string>

#include "loop/net/iostream.hpp"
#include "loop/net/netutil.hpp"
#include "supervisor/http/parser.hpp"
#include "supervisor/proxy/page_rewriter.hpp"

namespace reloader {

/// Carries one request to the server and its response back, in bounded memory. Each request gets a new
/// connection: a kept one could be closed under a request, which then could neither be lost nor repeated.
class Exchange {
 public:
  enum class Outcome {
    running,
    done,     ///< The client's connection can take another request.
    close,    ///< The client's connection must be closed.
    refused,  ///< The server has received nothing, so connect() may be called again.
    bad_request,
    bad_gateway,
  };

  /// `request` has its head. `on_progress` should call pump().
  Exchange(IOLoop& loop, IOStream& client, HttpParser& request, Callback on_progress)
      : loop_(loop), client_(client), request_(request), on_progress_(std::move(on_progress)) {}

  struct Route {
    Address server;
    Address client;
    bool live_reload;
    std::optional<std::string> version;  ///< If there is one, a whole page gets the live-reload script.
  };

  void connect(const Route& route);

  /// Moves all that can be moved now.
  Outcome pump();

  /// What was wrong, after bad_gateway or if it has_fault().
  std::string problem() const;
  bool has_fault() const { return response_ && response_->fault() != HttpParser::Fault::none; }
  bool has_begun_to_answer() const { return has_begun_to_answer_; }
  /// Tells the server that the client will send no more.
  void half_close() {
    if (server_) server_->end_output();
  }

  /// Whether a restart should wait for it.
  bool is_in_flight() const { return server_ && !is_open_ended_; }

 private:
  HttpHead head_to_forward() const;
  void write_head(const HttpHead& head);
  bool send_body();
  std::optional<Outcome> receive_head();
  Outcome receive_body();
  Outcome tunnel();
  void send_head();
  void send_content(std::string_view content);
  Outcome failure() const { return head_is_sent_ ? Outcome::close : Outcome::bad_gateway; }

  IOLoop& loop_;
  IOStream& client_;
  HttpParser& request_;
  Callback on_progress_;
  Route route_{};
  HttpHead forwarded_;
  bool has_begun_to_answer_ = false;
  std::string nonce_;
  std::string first_of_body_;  ///< Kept until the server has taken a byte.
  std::optional<IOStream> server_;
  std::optional<HttpParser> response_;
  std::optional<PageRewriter> rewriter_;
  bool head_is_sent_ = false;
  bool passes_framing_ = true;  ///< The body goes on with the server's own framing.
  bool adds_chunks_ = false;
  bool keeps_client_ = false;
  bool is_tunnel_ = false;
  bool is_open_ended_ = false;
};

}  // namespace reloader
