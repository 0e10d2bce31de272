#include "supervisor/proxy/exchange.hpp"

#include <fmt/format.h>

#include "loop/base/text.hpp"
#include "supervisor/proxy/content_policy.hpp"
#include "supervisor/proxy/fields.hpp"
#include "supervisor/proxy/pages.hpp"

namespace reloader {
namespace {

using Framing = HttpParser::Framing;
using Fault = HttpParser::Fault;

/// Compressed bytes can grow a thousandfold, so they are taken in small bites.
constexpr std::size_t kRewriterBite = 4096;

bool asks_for_upgrade(const HttpHead& request) {
  return !request.is_http_1_0 && request.lists("connection", "upgrade") && request.get("upgrade");
}

void relay(IOStream& from, IOStream& to) {
  to.flush();  // First: were it to make room afterwards, no event would come for what waits.
  if (to.is_congested()) return;
  to.write(from.input());
  from.consume(from.input().size());
  to.flush();
}

}  // namespace

void Exchange::connect(const Route& route) {
  route_ = route;
  if (!pages::may_be_page_load(request_.head())) route_.version.reset();
  forwarded_ = head_to_forward();
  response_.reset();
  server_.emplace(loop_, begin_connect(route.server), on_progress_);
  // Simple servers expect a small request to arrive in one piece.
  const std::size_t used = first_of_body_.empty() ? request_.parse_body(client_.input()) : 0;
  first_of_body_ += client_.input().substr(0, used);
  client_.consume(used);
  if (request_.fault() != Fault::none) return;
  server_->write(forwarded_.serialize() + first_of_body_);
  server_->flush();
}

std::string Exchange::problem() const {
  return response_ && response_->fault() != Fault::none
             ? "the server's answer was refused: " + response_->problem()
             : "the server closed the connection with no answer";
}

void Exchange::write_head(const HttpHead& head) {
  has_begun_to_answer_ = true;
  client_.write(head.serialize());
}

HttpHead Exchange::head_to_forward() const {
  HttpHead head = request_.head();
  if (!asks_for_upgrade(head)) {
    head.remove_hop_by_hop();
    head.set("Connection", "close");
  }
  add_forwarding_fields(head, route_.client);
  if (route_.live_reload) drop_date_condition(head);
  if (route_.version && pages::is_page_load(head)) {
    head.set("Accept-Encoding", "identity");
    head.remove("if-none-match");  // The browser's copy may be from before there was a script.
    head.remove("if-modified-since");
  }
  return head;
}

Exchange::Outcome Exchange::pump() {
  if (client_.output_failed() || client_.was_reset()) return Outcome::close;
  if (!server_->has_sent() && (server_->output_failed() || server_->input_ended())) {
    server_.reset();
    return Outcome::refused;
  }
  if (is_tunnel_) return tunnel();
  if (!send_body())
    return head_is_sent_ || request_.fault() == Fault::none ? Outcome::close : Outcome::bad_request;
  if (const auto outcome = receive_head()) return *outcome;
  return is_tunnel_ ? tunnel() : receive_body();
}

/// False if the body is malformed or cut short.
bool Exchange::send_body() {
  while (!request_.is_done() && request_.fault() == Fault::none && server_->has_sent() &&
         !server_->is_congested()) {
    const std::size_t used = request_.parse_body(client_.input());
    if (used == 0) return request_.fault() == Fault::none && !client_.input_ended();
    server_->write(client_.input().substr(0, used));
    server_->flush();
    client_.consume(used);
  }
  return request_.fault() == Fault::none;
}

/// Nothing once the final head is in.
std::optional<Exchange::Outcome> Exchange::receive_head() {
  const HttpHead& request = request_.head();
  while (!response_ || !response_->has_head()) {
    if (client_.is_congested()) return Outcome::running;
    if (!response_)
      response_.emplace(request.method == "HEAD" ? HttpParser::Kind::response_to_head
                                                 : HttpParser::Kind::response);
    server_->consume(response_->parse_head(server_->input()));
    if (!response_->has_head())
      return response_->fault() != Fault::none || server_->input_ended() ? failure() : Outcome::running;

    const HttpHead& head = response_->head();
    is_tunnel_ = (head.status == 101 && asks_for_upgrade(request)) ||
                 (request.method == "CONNECT" && head.status / 100 == 2);
    is_open_ended_ =
        is_tunnel_ ||
        (response_->framing() != Framing::length &&
         is_one_of(head.media_type(), "text/event-stream multipart/x-mixed-replace application/x-ndjson"));
    if (is_tunnel_) {
      write_head(head);
    } else if (head.status < 200) {
      if (!request.is_http_1_0) write_head(head);
      response_.reset();
    } else if (route_.version && response_->framing() != Framing::none && PageRewriter::applies_to(head)) {
      nonce_ = random_token();
      rewriter_.emplace(head, pages::script_tag({*route_.version, request.method == "GET"}, nonce_),
                        request.get("sec-fetch-dest").has_value());
    } else {
      send_head();
    }
  }
  return std::nullopt;
}

Exchange::Outcome Exchange::receive_body() {
  bool starved = false;
  while (!response_->is_done() && !starved && !client_.is_congested()) {
    const std::string_view input = server_->input();
    std::string content;
    const bool goes_as_it_is = head_is_sent_ && passes_framing_;
    std::size_t used = response_->parse_body(rewriter_ ? input.substr(0, kRewriterBite) : input,
                                             goes_as_it_is ? nullptr : &content);
    if (used == 0 && rewriter_)
      used = response_->parse_body(input, &content);  // A long chunk line or trailer.
    if (response_->fault() != Fault::none) return failure();
    if (goes_as_it_is) {
      client_.write(input.substr(0, used));
    } else {
      send_content(content);
    }
    server_->consume(used);
    starved = used == 0;
    if (client_.is_congested()) client_.flush();
  }
  const bool has_ended = starved && server_->input_ended();
  if (has_ended && (response_->framing() != Framing::until_close || server_->was_reset())) return failure();
  if (!has_ended && !response_->is_done())
    return is_open_ended_ && client_.input_ended() ? Outcome::close : Outcome::running;

  if (!head_is_sent_) {
    const std::string rest = rewriter_->feed({}, true);
    send_head();
    rewriter_.reset();
    send_content(rest);
  }
  if (adds_chunks_) client_.write("0\r\n\r\n");
  return keeps_client_ && request_.is_done() ? Outcome::done : Outcome::close;
}

Exchange::Outcome Exchange::tunnel() {
  relay(client_, *server_);
  relay(*server_, client_);
  if (client_.input_ended() && client_.input().empty()) server_->end_output();
  return server_->input_ended() && server_->input().empty() ? Outcome::close : Outcome::running;
}

void Exchange::send_head() {
  const HttpHead& request = request_.head();
  HttpHead head = response_->head();
  head.is_http_1_0 = false;
  head.remove_hop_by_hop();
  rewrite_location(head, forwarded_, route_.server);
  if (route_.live_reload) demand_revalidation(head);
  if (rewriter_ && rewriter_->injects()) {
    rewriter_->adjust(head);
    for (auto& [name, value] : head.fields) {
      if (lowercase(name).starts_with("content-security-policy"))
        value = allow_live_reload(value, request.get("host").value_or(""), nonce_);
    }
  }
  // A body that ends with the server's connection gets chunks, so that the client's can stay open.
  const Framing framing = response_->framing();
  const bool has_length = framing == Framing::none || head.get("content-length");
  const bool has_other_coding = framing == Framing::until_close && head.get("transfer-encoding");
  passes_framing_ = !rewriter_ && response_->has_proper_framing() &&
                    (has_length || has_other_coding || (framing == Framing::chunked && !request.is_http_1_0));
  adds_chunks_ = !passes_framing_ && !has_length && !request.is_http_1_0;
  if (!passes_framing_) head.remove("transfer-encoding");
  if (adds_chunks_) head.set("Transfer-Encoding", "chunked");
  keeps_client_ = request.keeps_alive() && !has_other_coding && (has_length || !request.is_http_1_0) &&
                  request_.is_done();
  if (!keeps_client_ || request.is_http_1_0) head.set("Connection", keeps_client_ ? "keep-alive" : "close");
  write_head(head);
  head_is_sent_ = true;
}

void Exchange::send_content(std::string_view content) {
  const std::string rewritten = rewriter_ ? rewriter_->feed(content, false) : std::string();
  if (rewriter_) content = rewritten;
  if (!head_is_sent_ && rewriter_->is_decided()) send_head();
  if (content.empty()) return;
  if (adds_chunks_) client_.write(fmt::format("{:x}\r\n", content.size()));
  client_.write(content);
  if (adds_chunks_) client_.write("\r\n");
}

}  // namespace reloader
