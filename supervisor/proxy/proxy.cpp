#include "supervisor/proxy/proxy.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {

namespace {

constexpr std::size_t kMostAssetsSwapped = 50;

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text)
    encoded += std::isalnum(c) != 0 || c == '.' ? std::string(1, static_cast<char>(c)) : '%' + to_hex(c, 2);
  return encoded;
}

}  // namespace

Proxy::Proxy(IOLoop& loop, HeldPort port)
    : loop_(loop), port_(std::move(port)), instance_(random_token().substr(0, 8)) {
  for (const Fd& socket : *port_) {
    set_nonblocking(socket.get());  // It may have been lent to a server.
    listeners_.push_back(
        add_accept_handler(loop, duplicate(socket.get()), [this](Fd client) { accept(std::move(client)); }));
    listeners_.back()->may_accept = [this] { return has_room(); };
  }
  state_.log_refusal = [this](const std::string& text) { log_refusal(text); };
  state_.on_refused_by_server = [this] { refused_timer_.call_later(0s, handlers_.on_refused_by_server); };
  publish_version();
}

void Proxy::configure(const ServiceSettings& settings, Handlers handlers) {
  handlers_ = std::move(handlers);
  stop_timeout_ = settings.stop_timeout;
  state_.configured_host = settings.child.proxy->host;
  state_.ready_timeout = settings.ready_timeout;
  state_.live_reload = settings.live_reload;
}

void Proxy::observe(const Event& event) {
  if (const auto* status = std::get_if<Status>(&event.what)) return on_status(*status);
  if (const auto* refresh = std::get_if<event::Refreshed>(&event.what)) {
    show_assets(refresh->assets, "rule");
    publish_version();
  }
  if (const auto* start = std::get_if<event::Started>(&event.what); start != nullptr && unshown_assets_) {
    std::ranges::copy(start->assets, std::back_inserter(*unshown_assets_));
    if (start->assets.empty()) unshown_assets_.reset();
  }
}

bool Proxy::drain(Callback done) {
  if (!has_requests_in_flight()) return false;
  on_drained_ = std::move(done);
  drain_timer_.call_later(stop_timeout_, [this] { end_drain(); });
  return true;
}

void Proxy::end_drain() {
  drain_timer_.cancel();
  if (on_drained_) std::exchange(on_drained_, {})();
}

void Proxy::accept(Fd socket) {
  const auto place = connections_.emplace(connections_.end());
  try {
    place->emplace(loop_, std::move(socket), state_, [this, place] {
      if ((*place)->is_over()) connections_.erase(place);
      if (on_drained_ && !has_requests_in_flight()) end_drain();
      if (!message_timer_.is_pending()) message_timer_.call_later(20ms, [this] { update_message(); });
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
    if (std::exchange(shown_, shown) != shown) {
      const bool was_failure = std::exchange(shows_failure_, failed);
      show_assets(unshown_assets_ && !failed && !was_failure ? *unshown_assets_ : std::vector<std::string>(),
                  "restart");
      unshown_assets_.emplace();
    }
  }
  publish_version();
}

/// With no paths, whole pages are reloaded.
void Proxy::show_assets(const std::vector<std::string>& paths, std::string_view cause) {
  if (paths.empty() || paths.size() > kMostAssetsSwapped) {
    ++page_version_;
    return;
  }
  ++asset_version_;
  assets_ = cause;
  for (const std::string& path : paths) assets_ += ' ' + percent_encoded(name_of(path));
}

void Proxy::publish_version() {
  state_.version = fmt::format("{}.{} {}", instance_, page_version_, asset_version_);
  update_message();
  for (auto& connection : connections_) connection->wake();
}

void Proxy::update_message() {
  constexpr std::array kTraffic{"idle", "loading", "writing"};
  if (!shown_) return;  // A tab of an earlier reloader would load now, and again when the child is ready.
  Traffic traffic = Traffic::idle;
  for (const auto& connection : connections_) traffic = std::max(traffic, connection->traffic());
  const std::string message =
      fmt::format("{} {} {}", state_.version, kTraffic.at(static_cast<std::size_t>(traffic)), assets_);
  if (std::exchange(state_.message, message) == message) return;
  for (auto& connection : connections_) connection->wake();
}

/// Each client may need a second descriptor, for the server, and some must be left for all else that reloader
/// does.
bool Proxy::has_room() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const Fd lowest_free(::dup(port_->front().get()));
  if (connections_.empty() ||
      (lowest_free && 2 * static_cast<rlim_t>(lowest_free.get()) + 16 < limit.rlim_cur))
    return true;
  log_refusal("clients have to wait: reloader is short of descriptors (see ulimit -Hn)");
  connections_.remove_if([](const auto& connection) { return connection->is_idle(); });
  return false;
}

void Proxy::log_refusal(const std::string& text) {
  if (text == last_refusal_ && loop_.time() - refused_at_ < 5s) return;
  last_refusal_ = text;
  refused_at_ = loop_.time();
  handlers_.notify(event::Notice::Level::warning, "proxy: " + text);
}

bool Proxy::has_requests_in_flight() const {
  return std::ranges::any_of(connections_, [](const auto& connection) { return connection->is_in_flight(); });
}

}  // namespace reloader
