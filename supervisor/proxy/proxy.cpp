#include "supervisor/proxy/proxy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loop/base/text.hpp"

namespace reloader {

Proxy::Proxy(IOLoop& loop, HeldPort port, const ServiceSettings& settings)
    : loop_(loop), port_(std::move(port)), instance_(random_token().substr(0, 8)) {
  for (const Fd& socket : *port_) {
    set_nonblocking(socket.get());  // It may have been lent to a server.
    listeners_.push_back(
        add_accept_handler(loop, duplicate(socket.get()), [this](Fd client) { accept(std::move(client)); }));
  }
  configure(settings);
  publish_version();
}

void Proxy::configure(const ServiceSettings& settings) {
  stop_timeout_ = settings.stop_timeout;
  state_.configured_host = settings.child.proxy->host;
  state_.ready_timeout = settings.ready_timeout;
  state_.live_reload = settings.live_reload;
}

void Proxy::observe(const Event& event) {
  if (const auto* status = std::get_if<Status>(&event.what)) return on_status(*status);
  if (const auto* refresh = std::get_if<event::Refreshed>(&event.what)) {
    ++(refresh->styles_only ? style_version_ : page_version_);
    publish_version();
  }
}

bool Proxy::drain(Callback done) {
  if (!has_requests_in_flight()) return false;
  on_drained_ = std::move(done);
  drain_timer_.call_later(stop_timeout_, [this] { abandon_drain(); });
  return true;
}

void Proxy::abandon_drain() {
  drain_timer_.cancel();
  if (on_drained_) std::exchange(on_drained_, {})();
}

void Proxy::accept(Fd socket) {
  const auto place = connections_.emplace(connections_.end());
  try {
    place->emplace(loop_, std::move(socket), state_, [this, place] {
      if ((*place)->is_over()) connections_.erase(place);
      if (on_drained_ && !has_requests_in_flight()) abandon_drain();
    });
  } catch (const std::exception&) {
    connections_.erase(place);
    throw;
  }
}

void Proxy::on_status(const Status& status) {
  state_.status = status;
  const bool is_ending = status.phase == Status::Phase::stopping || status.phase == Status::Phase::stopped;
  if (status.outlook != Status::Outlook::pending && !is_ending) {
    const bool failed = status.outlook == Status::Outlook::failed;
    const std::size_t shown =
        std::hash<std::string>()(failed ? status.result + status.output : std::to_string(status.generation));
    if (std::exchange(shown_, shown) != shown) ++page_version_;
  }
  publish_version();
}

void Proxy::publish_version() {
  state_.version = fmt::format("{}.{} {}", instance_, page_version_, style_version_);
  for (auto& connection : connections_) connection->wake();
}

bool Proxy::has_requests_in_flight() const {
  return std::ranges::any_of(connections_, [](const auto& connection) { return connection->is_in_flight(); });
}

}  // namespace reloader
