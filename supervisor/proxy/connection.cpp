#include "supervisor/proxy/connection.hpp"

#include <fmt/format.h>

#include "loop/base/text.hpp"
#include "supervisor/http/websocket.hpp"
#include "supervisor/proxy/pages.hpp"

namespace reloader {
namespace {

using Outlook = Status::Outlook;

constexpr Duration kWaitForNews = 500ms;
constexpr Duration kFirstProbe = 10ms;
constexpr Duration kLastProbe = 8s;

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
  if (stage_ == Stage::routing || stage_ == Stage::explaining || stage_ == Stage::listening)
    timer_.call_later(0s, [this] { step(); });
}

Traffic Connection::traffic() const {
  if (stage_ != Stage::routing && stage_ != Stage::explaining && !is_in_flight()) return Traffic::idle;
  const HttpHead& head = request_.head();
  if (was_held_ && head.method != "GET" && head.get("origin")) return Traffic::writing;
  return pages::is_page_load(head) ? Traffic::loading : Traffic::idle;
}

void Connection::step() {
  try {
    for (bool more = true; more;) {
      const bool was_congested = client_.is_congested();
      more = advance();
      client_.flush();
      more = more || (was_congested && !client_.is_congested());
    }
  } catch (const std::exception& error) {  // No descriptor for the server's side, most likely.
    state_.log_refusal(std::string("dropped a connection: ") + error.what());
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
    case Stage::explaining: return explain_failure();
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
  } else if (request_.fault() != HttpParser::Fault::none) {
    refuse_request(request_.fault() == HttpParser::Fault::too_large ? 431 : 400, request_.problem());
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
    was_held_ = true;
    if (keep_waiting(state_.ready_timeout)) return false;
    answer_error(503, waiting_since_
                          ? "the server was not ready in time"
                          : fmt::format("the limit of {} waiting requests is reached", kMostWaiting));
  } else if (!status.address || (status.outlook == Outlook::failed && pages::is_page_load(head))) {
    answer_failure();
  } else if (refused_by_ == std::pair(status.generation, *status.address)) {
    if (keep_waiting(kWaitForNews)) return false;
    answer_error(502, "the server refused the connection");
  } else {
    stop_waiting();
    if (!exchange_) exchange_.emplace(loop_, client_, request_, [this] { step(); });
    routed_to_ = {status.generation, *status.address};
    exchange_->connect({*status.address, peer_, state_.live_reload,
                        state_.live_reload && names_us() ? std::optional(state_.version) : std::nullopt});
    stage_ = Stage::forwarding;
  }
  return true;
}

bool Connection::keep_waiting(Duration patience) {
  if (!waiting_since_) {
    if (state_.waiting >= kMostWaiting) return false;
    waiting_since_ = loop_.time();
    ++state_.waiting;
  }
  if (loop_.time() >= *waiting_since_ + patience) return false;
  timer_.call_at(*waiting_since_ + patience, [this] { step(); });
  return true;
}

bool Connection::forward() {
  using Outcome = Exchange::Outcome;
  switch (exchange_->pump()) {
    case Outcome::running:
      // While an answer flows, its own bytes do the probing.
      if (client_.input_ended() && request_.is_done() &&
          (!probe_timer_.is_pending() || exchange_->has_begun_to_answer()))
        probe_client(kFirstProbe);
      return false;
    case Outcome::done: end_request(true); break;
    case Outcome::close:
      if (exchange_->has_fault()) state_.log_refusal(exchange_->problem());
      end_request(false);
      break;
    case Outcome::bad_request: refuse_request(400, request_.problem()); break;
    case Outcome::bad_gateway:
      problem_ = exchange_->problem();
      if (exchange_->has_fault()) state_.log_refusal(problem_);
      exchange_.reset();
      probe_timer_.cancel();
      stage_ = Stage::explaining;
      break;
    case Outcome::refused:
      probe_timer_.cancel();
      refused_by_ = routed_to_;
      state_.on_refused_by_server();
      stage_ = Stage::routing;
      break;
  }
  return true;
}

/// The request has reached the server, so it is not sent again. If the server has crashed of it, that will be
/// known in a moment, and a page is the better for showing the output.
bool Connection::explain_failure() {
  const bool is_page = pages::is_page_load(request_.head());
  if (is_page && state_.status.outlook == Outlook::failed) {
    answer_failure();
  } else if (is_page && keep_waiting(kWaitForNews)) {
    return false;
  } else {
    answer_error(502, problem_);
  }
  return true;
}

/// A client that has hung up looks like one that has only finished sending, until it is written to. Each
/// answer starts the same, so there are a few bytes to try that with. After those the server is left to
/// judge.
void Connection::probe_client(Duration delay) {
  probe_timer_.call_later(delay, [this, delay] {
    if (delay > kLastProbe) return exchange_->half_close();
    if (!exchange_->has_begun_to_answer()) client_.write_ahead("HTTP/1.");
    probe_client(3 * delay);
    if (client_.output_failed()) step();
  });
}

bool Connection::listen() {
  // Our script sends nothing but the frame that closes.
  if (client_.input_ended() || !client_.input().empty() || client_.is_congested()) {
    stage_ = Stage::over;
  } else if (std::exchange(told_, state_.message) != state_.message) {
    client_.write(websocket_frame(state_.message));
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
    return refuse_request(403, "its Host is not localhost, an IP address or the configured name");
  if (path == pages::kScriptPath) return answer(200, pages::script(), "text/javascript");
  const auto acceptance = path == pages::kEventsPath ? accept_websocket(head) : std::nullopt;
  if (!acceptance) return answer(404, "reloader: not found\n");
  if (const auto origin = head.get("origin");
      origin && !origin->ends_with("://" + head.get("host").value_or(""))) {
    return refuse_request(403, "it comes from another site's page");
  }
  client_.write(*acceptance);
  stage_ = Stage::listening;
}

void Connection::refuse_request(int status, const std::string& problem) {
  const std::string text = "a request was refused: " + problem;
  state_.log_refusal(text);
  answer(status, "reloader: " + text + '\n');
}

void Connection::answer_failure() {
  const Status& status = state_.status;
  const int code = status.phase == Status::Phase::starting ? 503 : 502;
  const bool may_see_output = names_us() && peer_.is_loopback() && !status.result.empty();
  answer_error(code, may_see_output ? status.service + ": " + status.result : "the server is not running",
               may_see_output ? status.output : "", true);
}

void Connection::answer_error(int status, const std::string& problem, std::string_view output,
                              bool is_lasting) {
  using Error = pages::PageFacts::Error;
  if (!pages::is_page_load(request_.head())) return answer(status, "reloader: " + printable(problem) + '\n');
  const bool is_from_get = request_.head().method == "GET";
  const std::string recovery =
      state_.live_reload && names_us()
          ? pages::script_tag({state_.version, is_from_get, is_lasting ? Error::lasting : Error::transient},
                              "")
      : is_from_get ? R"(<meta http-equiv="refresh" content="2">)"
                    : "";
  answer(status, pages::error_page(problem, output, recovery, is_from_get), "text/html");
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
  probe_timer_.cancel();
  was_held_ = false;
  has_served_ = true;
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
