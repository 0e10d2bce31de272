#include "supervisor/start_order.hpp"

namespace reloader {
namespace {

/// For each service, a pending one that it needs, however indirectly, and that is being built.
class NeededBuilds {
 public:
  explicit NeededBuilds(std::span<const Standing> services) : services_(services), known_(services.size()) {}

  std::optional<std::size_t> of(std::size_t service) {
    if (known_[service]) return *known_[service];
    std::optional<std::size_t>& found = known_[service].emplace();
    for (const std::size_t needed : services_[service].after) {
      if (!found && services_[needed].is_pending)
        found = services_[needed].state->builds_for_restart() ? needed : of(needed);
    }
    return found;
  }

 private:
  std::span<const Standing> services_;
  std::vector<std::optional<std::optional<std::size_t>>> known_;
};

/// What two services ask of each other, where one comes directly after the other.
void order_pair(std::span<const Standing> services, std::size_t earlier_at, std::size_t later_at,
                std::span<Allowance> allowances) {
  const Standing& earlier = services[earlier_at];
  const Standing& later = services[later_at];
  Allowance& for_earlier = allowances[earlier_at];
  Allowance& for_later = allowances[later_at];
  for (Allowance* each : {&for_later, &for_earlier}) {
    if (!each->turn) each->turn = {.may_stop = true, .may_start = true};
  }
  if (!later.state->wanted && !earlier.has_been_ready && !for_later.awaited) for_later.awaited = earlier_at;
  for_earlier.has_dependents = true;
  if (earlier.is_pending) for_later.turn->may_start = false;
  if (later.is_pending && later.state->is_about_to_stop()) for_earlier.turn->may_stop = false;
  if (later.state->builds_for_restart()) for_earlier.awaited_build = later_at;
  if (later.is_going && (later.state->wanted || !later.state->is_down())) for_earlier.may_go = false;
}

}  // namespace

std::vector<Allowance> allowances_for(std::span<const Standing> services) {
  std::vector<Allowance> allowances(services.size());
  for (std::size_t at = 0; at < services.size(); ++at) {
    for (const std::size_t earlier : services[at].after) order_pair(services, earlier, at, allowances);
  }
  NeededBuilds needed(services);
  for (std::size_t at = 0; at < services.size(); ++at) {
    Allowance& allowance = allowances[at];
    if (!allowance.awaited_build) allowance.awaited_build = needed.of(at);
    if (allowance.awaited_build) allowance.turn->may_stop = false;
    if (!services[at].state->is_about_to_stop()) allowance.awaited_build.reset();
  }
  return allowances;
}

}  // namespace reloader
