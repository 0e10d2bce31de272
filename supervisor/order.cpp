#include "supervisor/order.hpp"

#include <algorithm>

namespace reloader {
namespace {

bool comes_after(const Service& later, const Service& earlier) {
  return std::ranges::count(later.settings().after, earlier.settings().name) > 0;
}

bool is_pending(const Service& service) {
  return service.status().outlook == Status::Outlook::pending;
}

}  // namespace

const Service* Order::awaited_by(const Service& service) const {
  if (service.state().wanted || service.settings().after.empty()) return nullptr;
  const auto found = std::ranges::find_if(services_, [&](const Service* other) {
    return comes_after(service, *other) && !other->has_been_ready();
  });
  return found == services_.end() ? nullptr : *found;
}

bool Order::must_wait_to_start(const Service& service) const {
  return std::ranges::any_of(
      services_, [&](const Service* other) { return comes_after(service, *other) && is_pending(*other); });
}

bool Order::must_wait_to_stop(const Service& service, bool is_news) const {
  const auto goes_first = [&](const Service* other) {
    if (is_news) return comes_after(*other, service) || comes_after(service, *other);
    const lifecycle::State& state = other->state();
    return comes_after(*other, service) && is_pending(*other) &&
           (state.is_about_to_stop() || state.builds_for_restart());
  };
  return std::ranges::any_of(services_, goes_first) || awaits_build(service);
}

bool Order::has_live_dependents(const Service& service) const {
  return std::ranges::any_of(services_, [&](const Service* other) {
    return comes_after(*other, service) && (other->state().wanted || !other->state().is_down());
  });
}

/// Stopped now, it would be down until a service that it needs, however indirectly, has been built.
bool Order::awaits_build(const Service& service) const {
  std::vector<const Service*> needed{&service};
  for (std::size_t at = 0; at < needed.size(); ++at) {
    for (const Service* other : services_) {
      if (!comes_after(*needed[at], *other) || !is_pending(*other) || std::ranges::count(needed, other) > 0)
        continue;
      if (other->state().builds_for_restart()) return true;
      needed.push_back(other);
    }
  }
  return false;
}

}  // namespace reloader
