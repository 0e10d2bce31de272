#include "supervisor/proxy/connection.hpp"

#include <fmt/format.h>

#include "loop/base/text.hpp"
#include "supervisor/http/websocket.hpp"
#include "supervisor/proxy/pages.hpp"

namespace reloader {
namespace {

using Outlook = Status::Outlook;

std::string_view reason_for(int status) {
  switch (status) {
    case 200: return "OK";
    case 400: return "Bad Request";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 431: return "Request Header Fields Too Large";
    case 502: return "Bad Gateway";
    default: return "Service Unavailable";
  }
}

}  // namespace

Connection::Connection(IOLoop& loop, Fd socket, ProxyState& state, Callback on_step)
    : loop_(loop),
      state_(state),
      on_step_(std::move(on_step)),
      client_(loop, std::move(socket), [this] { step(); }) {}

void Connection::wake() {
  if (stage_ == Stage::routing || stage_ == Stage::listening) timer_.call_later(0s, [this] { step(); });
}

void Connection::step() {
  try {
    for (bool more = true; more;) {
      const bool was_congested = client_.is_congested();
      more = advance();
      client_.flush();
      more = more || (was_congested && !client_.is_congested());
    }
  } catch (const std::exception&) {  // No descriptor for the server's side, most likely.
    stage_ = Stage::over;
  }
  if (client_.output_failed()) stage_ = Stage::over;
  Callback{on_step_}();
}

bool Connection::advance() {
  switch (stage_) {
    case Stage::reading: return read_head();
    case Stage::routing: return route();
    case Stage::forwarding: return forward();
    case Stage::listening: return listen();
    case Stage::closing: return linger();
    case Stage::over: break;
  }
  return false;
}

bool Connection::read_head() {
  if (client_.is_congested()) return false;
  client_.consume(std::min(client_.input().find_first_not_of("\r\n"), client_.input().size()));
  client_.consume(request_.parse_head(client_.input()));
  if (request_.has_head()) {
    stage_ = Stage::routing;
  } else if (request_.fault() == HttpParser::Fault::too_large) {
    answer(431, "reloader: the request's head is over the limit of 64 KiB\n");
  } else if (request_.fault() == HttpParser::Fault::malformed) {
    answer(400, "reloader: the request is malformed, or its framing is ambiguous\n");
  } else if (client_.input_ended()) {
    end_request(false);
  }
  return stage_ != Stage::reading;
}

bool Connection::route() {
  const HttpHead& head = request_.head();
  const Status& status = state_.status;
  if (client_.was_reset()) {
    stage_ = Stage::over;
  } else if (state_.live_reload && head.target.starts_with(pages::kOwnFolder)) {
    serve_own(std::string_view(head.target).substr(0, head.target.find('?')));
  } else if (status.outlook == Outlook::pending) {
    return wait(state_.ready_timeout, 503);
  } else if (!status.address || (status.outlook == Outlook::failed && pages::is_page_load(head))) {
    answer_failure();
  } else if (refused_by_ == status.generation) {
    return wait(100ms, 502);  // News of a crash is probably on its way.
  } else {
    stop_waiting();
    if (!exchange_) exchange_.emplace(loop_, client_, request_, [this] { step(); });
    exchange_->connect(*status.address,
                       state_.live_reload && names_us() ? std::optional(state_.version) : std::nullopt);
    stage_ = Stage::forwarding;
  }
  return true;
}

bool Connection::wait(Duration patience, int status_afterwards) {
  if (!waiting_since_) {
    if (state_.waiting >= kMostWaiting) {
      answer(503, "reloader: the limit of 4096 waiting requests is reached\n");
      return true;
    }
    waiting_since_ = loop_.time();
    ++state_.waiting;
  }
  if (loop_.time() < *waiting_since_ + patience) {
    timer_.call_at(*waiting_since_ + patience, [this] { step(); });
    return false;
  }
  answer(status_afterwards, status_afterwards == 503 ? "reloader: the server was not ready in time\n"
                                                     : "reloader: the server refused the connection\n");
  return true;
}

bool Connection::forward() {
  using Outcome = Exchange::Outcome;
  switch (exchange_->pump()) {
    case Outcome::running: return false;
    case Outcome::done: end_request(true); break;
    case Outcome::close: end_request(false); break;
    case Outcome::bad_request: answer(400, "reloader: the request's body is malformed\n"); break;
    case Outcome::bad_gateway: answer(502, "reloader: the server gave no proper answer\n"); break;
    case Outcome::refused:
      refused_by_ = state_.status.generation;
      stage_ = Stage::routing;
      break;
  }
  return true;
}

bool Connection::listen() {
  // Our script sends nothing but the frame that closes.
  if (client_.input_ended() || !client_.input().empty() || client_.is_congested()) {
    stage_ = Stage::over;
  } else if (std::exchange(told_version_, state_.version) != state_.version) {
    client_.write(websocket_frame(state_.version));
  }
  return false;
}

/// Closing with input unread would reset the connection, and could take the response with it.
bool Connection::linger() {
  client_.consume(client_.input().size());
  if (client_.backlog() > 0) return false;
  if (client_.input_ended()) stage_ = Stage::over;
  if (timer_.is_pending()) return false;
  timer_.call_later(2s, [this] {
    stage_ = Stage::over;
    step();
  });
  return false;
}

void Connection::serve_own(std::string_view path) {
  const HttpHead& head = request_.head();
  if (!names_us())
    return answer(403, "reloader: this Host is not localhost, an IP address or the configured name\n");
  if (path == pages::kScriptPath) return answer(200, pages::script(), "text/javascript");
  const auto acceptance = path == pages::kEventsPath ? accept_websocket(head) : std::nullopt;
  if (!acceptance) return answer(404, "reloader: not found\n");
  if (const auto origin = head.get("origin");
      origin && !origin->ends_with("://" + head.get("host").value_or(""))) {
    return answer(403, "reloader: this is another site's page\n");
  }
  client_.write(*acceptance);
  stage_ = Stage::listening;
}

void Connection::answer_failure() {
  const Status& status = state_.status;
  const int code = status.phase == Status::Phase::starting ? 503 : 502;
  if (!names_us()) return answer(code, "reloader: the server is not running\n");
  const bool may_see_output = peer_address(client_.fd()).is_loopback();
  const std::string problem = may_see_output && !status.result.empty() ? status.service + ": " + status.result
                                                                       : "the server is not running";
  if (!pages::is_page_load(request_.head())) return answer(code, "reloader: " + printable(problem) + '\n');
  const std::string tag = state_.live_reload ? pages::script_tag(state_.version, "") : "";
  answer(code, pages::error_page(problem, may_see_output ? status.output : "", tag), "text/html");
}

void Connection::answer(int status, std::string_view body, std::string_view type) {
  const HttpHead& head = request_.head();
  if (request_.has_head()) client_.consume(request_.parse_body(client_.input()));
  const bool keep_open = request_.is_done() && head.keeps_alive();
  client_.write(fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}; charset=utf-8\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
      "X-Content-Type-Options: nosniff\r\nConnection: {}\r\n\r\n{}",
      status, reason_for(status), type, body.size(), keep_open ? "keep-alive" : "close",
      head.method == "HEAD" ? "" : body));
  end_request(keep_open);
}

void Connection::end_request(bool keep_open) {
  stop_waiting();
  exchange_.reset();
  refused_by_.reset();
  request_ = HttpParser(HttpParser::Kind::request);
  stage_ = keep_open ? Stage::reading : Stage::closing;
  if (!keep_open) client_.end_output();
}

void Connection::stop_waiting() {
  timer_.cancel();
  if (std::exchange(waiting_since_, std::nullopt)) --state_.waiting;
}

/// Any other name may be a stranger's, pointed at this machine so that their page can read ours.
bool Connection::names_us() const {
  std::string host = lowercase(request_.head().get("host").value_or("localhost"));
  const std::size_t colon = host.rfind(':');
  if (colon != std::string::npos && parse_number<std::uint16_t>(host.substr(colon + 1))) host.erase(colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:") != std::string::npos) return false;
  return host == "localhost" || host.ends_with(".localhost") || is_ip_address(host) ||
         (!host.empty() && host == lowercase(state_.configured_host));
}

}  // namespace reloader
