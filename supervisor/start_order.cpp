#include "supervisor/start_order.hpp"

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
    return comes_after(*other, service) && is_pending(*other) && other->state().is_about_to_stop();
  };
  return std::ranges::any_of(services_, goes_first) || build_awaited_by(service) != nullptr;
}

bool Order::has_live_dependents(const Service& service) const {
  return std::ranges::any_of(services_, [&](const Service* other) {
    return comes_after(*other, service) && (other->state().wanted || !other->state().is_down());
  });
}

const Service* Order::build_awaited_by(const Service& service) const {
  for (const Service* other : services_) {
    if (comes_after(*other, service) && other->state().builds_for_restart()) return other;
  }
  // Stopped now, it would be down until a service that it needs, however indirectly, has been built.
  std::vector<const Service*> needed{&service};
  for (std::size_t at = 0; at < needed.size(); ++at) {
    for (const Service* other : services_) {
      if (!comes_after(*needed[at], *other) || !is_pending(*other) || std::ranges::count(needed, other) > 0)
        continue;
      if (other->state().builds_for_restart()) return other;
      needed.push_back(other);
    }
  }
  return nullptr;
}

}  // namespace reloader
