#pragma once

#include <vector>

#include "supervisor/service/service.hpp"

namespace reloader {

/// What `after` means: a service starts later than those that it comes after, and stops sooner.
class Order {
 public:
  explicit Order(std::vector<const Service*> services) : services_(std::move(services)) {}

  /// The service that keeps this one from its first start, if any.
  const Service* awaited_by(const Service& service) const;
  /// Whether a service that this one comes after is restarting.
  bool must_wait_to_start(const Service& service) const;
  /// Whether the old child should stay for now, because others are restarting too. They may not have heard
  /// yet of a change that `is_news`.
  bool must_wait_to_stop(const Service& service, bool is_news) const;
  /// The service whose build must end before this one stops, if any.
  const Service* build_awaited_by(const Service& service) const;
  /// Whether any of the services comes after this one, and is not down for good.
  bool has_live_dependents(const Service& service) const;

 private:
  std::vector<const Service*> services_;
};

}  // namespace reloader
