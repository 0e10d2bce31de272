#pragma once

#include <optional>
#include <span>
#include <vector>

#include "supervisor/service/lifecycle.hpp"

namespace reloader {

/// What `after` needs to know of one service. Services are named by their places in a list of these.
struct Standing {
  std::vector<std::size_t> after;
  const lifecycle::State* state;
  bool is_pending;  ///< Its latest code is on its way to being ready.
  bool has_been_ready;
  bool is_going;  ///< It is to stop for good.
};

/// What the other services allow one to do now.
struct Allowance {
  std::optional<lifecycle::input::Turn> turn;  ///< Nothing if no other has a say.
  std::optional<std::size_t> awaited;          ///< The one that keeps it from its first start.
  std::optional<std::size_t> awaited_build;  ///< The one whose build must end before it stops for a restart.
  bool has_dependents = false;
  bool may_go = true;  ///< None that is going with it, and comes after it, is still up.
};

/// What `after` means: a service starts later than those that it comes after, and stops sooner. When several
/// restart together, no old child stops before all the builds that its successor needs are done.
std::vector<Allowance> allowances_for(std::span<const Standing> services);

}  // namespace reloader
