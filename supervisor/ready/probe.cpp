#include "supervisor/ready/probe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loop/base/overloaded.hpp"
#include "loop/base/text.hpp"
#include "supervisor/ready/ports.hpp"
#include "supervisor/ready/sock_diag.hpp"
#include "supervisor/terminal/escapes.hpp"

namespace reloader {
namespace {

/// A request that a starting server has swallowed is tried again after this long.
constexpr Duration kRequestPatience = 10s;
constexpr std::size_t kRoomForEscapes = 1024;

std::string describe_wait(const ReadySpec& spec) {
  const std::uint16_t port = endpoint_of(spec).port;
  return std::visit(
      Overloaded{
          [](const ready::Log& log) { return fmt::format("its output has not shown \"{}\"", log.text); },
          [](const ready::Notify&) { return std::string("it has not sent READY=1"); },
          [](const ready::Alive&) { return std::string("it has not been alive for long enough"); },
          [](const ready::Exit&) { return std::string("it has not exited"); },
          [](const ready::Check& check) { return fmt::format("\"{}\" has not ended", check.command); },
          [&](const auto&) {
            return port != 0 ? fmt::format("it does not listen on port {}", port)
                             : "it listens on no port; if it never will, set ready to alive:TIME or log:TEXT";
          },
      },
      spec);
}

}  // namespace

Probe::Probe(Host& host, Options options)
    : host_(host), options_(std::move(options)), last_result_(describe_wait(options_.spec)) {
  const std::uint16_t port = endpoint_of(options_.spec).port;
  for (const int socket : options_.held_sockets) {
    if (!unproven_socket_ || local_address(socket).port == port) unproven_socket_ = socket;
  }
}

void Probe::prepare(Environment& environment) {
  const auto port =
      environment.contains("PORT") ? parse_number<std::uint16_t>(environment.at("PORT")) : std::nullopt;
  ports_.set_variable(port != 0 ? port : std::nullopt);
  if (!std::holds_alternative<ready::Notify>(options_.spec)) return;
  notifications_.emplace(loop_, "reloader-notify-",
                         [this](std::string_view message) { on_notification(message); });
  environment["NOTIFY_SOCKET"] = '@' + notifications_->name();
}

void Probe::start() {
  running_ = true;
  started_ = loop_.time();
  if (const auto* alive = std::get_if<ready::Alive>(&options_.spec))
    pass_timer_.call_later(alive->time, [this] { pass(); });
  if (std::holds_alternative<ready::Check>(options_.spec))
    pass_timer_.call_later(10ms, [this] { run_check(); });
  next_look_.call_later(1ms, [this] { look(); });
}

void Probe::run_check() {
  const std::string& command = std::get<ready::Check>(options_.spec).command;
  // One that hangs is tried again too.
  pass_timer_.call_later(kRequestPatience, [this] { check_->kill(); });
  check_.emplace(host_, options_.check_spec(command), OneShot::Leftovers::kill,
                 [this, command](const OneShot::Result& result) {
                   pass_timer_.cancel();
                   check_.reset();
                   if (result.status.succeeded()) return pass();
                   const std::string output = plain_text(result.output);
                   const auto lines = split(output, "\n");
                   last_result_ = fmt::format("\"{}\" {}{}", command, result.status.describe(),
                                              lines.empty() ? "" : ": " + std::string(lines.back()));
                   if (running_)
                     pass_timer_.call_later(std::clamp<Duration>((loop_.time() - started_) / 10, 20ms, 1s),
                                            [this] { run_check(); });
                 });
}

void Probe::stop() {
  running_ = false;
  next_look_.cancel();
  pass_timer_.cancel();
  request_.reset();
  if (check_) check_->kill();
}

void Probe::on_output(std::string_view bytes) {
  const auto* log = std::get_if<ready::Log>(&options_.spec);
  if (log == nullptr || passed_) return;
  recent_output_ += bytes;
  if (contains(recent_output_, log->text) || contains(plain_text(recent_output_), log->text)) return pass();
  recent_output_.erase(
      0, recent_output_.size() - std::min(recent_output_.size(), log->text.size() + kRoomForEscapes));
}

bool Probe::expect_reload() {
  if (!notifications_ || !reported_) return false;
  passed_ = reported_ = false;
  pass_timer_.call_later(1s, [this] { pass(); });  // It will say RELOADING=1 in a moment, if it ever does.
  return true;
}

void Probe::on_notification(std::string_view message) {
  for (const std::string_view line : split(message, "\n")) {
    if (line == "READY=1") pass();
    if (line != "RELOADING=1") continue;
    passed_ = false;
    last_result_ = "it has not sent READY=1 since RELOADING=1";
    pass_timer_.cancel();
    reported_ = false;
    if (running_) options_.on_unready();
  }
}

void Probe::report(bool is_ready, const std::optional<Address>& address) {
  const bool was_ready = std::exchange(reported_, is_ready);
  const bool has_moved = std::exchange(reported_address_, address) != address && port_matters();
  if (is_ready && (has_moved || !was_ready)) options_.on_ready(address);
  if (was_ready && !is_ready) {
    started_ = loop_.time();
    options_.on_unready();
  }
}

void Probe::pass() {
  if (std::exchange(passed_, true)) return;
  last_result_ = "it listens on no port for the proxy to forward to";
  if (running_) next_look_.call_later(0s, [this] { look(); });
}

void Probe::look() {
  ports_.look(options_.processes(), loop_.time());
  const std::vector<Address>& listening = ports_.listening();
  if (unproven_socket_) look_at_held_socket(listening);

  // A held socket accepts connections whether or not the child does.
  const Endpoint wanted = endpoint_of(options_.spec);
  std::optional<Address> address = wanted.port != 0 ? find_address(listening, wanted) : ports_.main();
  if (wanted.port == 0 && !options_.held_sockets.empty())
    address = local_address(options_.held_sockets.front()).reachable();
  const bool is_unproven =
      address && unproven_socket_ && address->port == local_address(*unproven_socket_).port;
  if (is_unproven && !passed_)
    last_result_ = "it has not accepted a connection on the socket that it was given";

  if (const auto* http = std::get_if<ready::Http>(&options_.spec); http != nullptr && address && !passed_) {
    fetch(*address, http->url);
  } else if (std::holds_alternative<ready::Port>(options_.spec)) {
    passed_ = address && !is_unproven;
  }

  const bool is_ready = passed_ && (address || !options_.for_proxy);
  const bool awaits_signal =
      !passed_ && wanted.port == 0 && !std::holds_alternative<ready::Port>(options_.spec);
  const Duration elapsed = loop_.time() - started_;
  if ((!is_ready && !awaits_signal) || (unproven_socket_ && !warned_)) {
    const Duration longest = !options_.for_proxy || elapsed >= 30s ? 5000ms : request_ ? 50ms : 3ms;
    next_look_.call_later(std::clamp<Duration>(elapsed / 20, request_ ? 3ms : 1ms, longest),
                          [this] { look(); });
  } else if (is_ready && port_matters()) {  // A better port may open yet, and this one may close.
    next_look_.call_later(std::clamp<Duration>(elapsed / 4, 20ms, 5s), [this] { look(); });
  }
  report(is_ready, address);
}

void Probe::look_at_held_socket(const std::vector<Address>& listening) {
  const Address held = local_address(*unproven_socket_);
  const std::uint32_t length = accept_queue_length(*unproven_socket_);
  if (length < std::exchange(queue_length_, length)) return unproven_socket_.reset();
  if (length == 0) {
    begin_connect(held.reachable());  // Closed at once, but it stays in the queue until it is accepted.
    queue_length_ = 1;
  }
  const auto is_own = [&](const Address& address) {
    return std::ranges::none_of(options_.held_sockets,
                                [&](int socket) { return local_address(socket).port == address.port; });
  };
  const Duration patience = std::ranges::any_of(listening, is_own) ? 1s : 5s;
  if (loop_.time() - started_ < patience || std::exchange(warned_, true)) return;
  options_.on_warning(
      fmt::format("the server has not accepted on port {}, so clients hang; make it use descriptor 3 "
                  "(LISTEN_FDS), or use --proxy in place of --listen",
                  held.port));
}

void Probe::fetch(const Address& address, const Url& url) {
  if (request_ && loop_.time() - requested_ < kRequestPatience) return;
  if (requested_ == TimePoint()) last_result_ = fmt::format("GET {} has had no answer", url.text());
  requested_ = loop_.time();
  request_.emplace(loop_, address, url, [this](const HttpGet::Result& result) {
    last_result_ = result.description;
    if (result.status >= 200 && result.status < 400) pass();
    request_.reset();
  });
}

}  // namespace reloader
