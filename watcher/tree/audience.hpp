#pragma once

#include <optional>
#include <vector>

#include "watcher/change.hpp"
#include "watcher/rules/selection.hpp"

namespace reloader {

/// Whoever a file is watched for: the trees of one WatchSpec, or the modules of one subscription.
struct Audience {
  std::optional<Selection> selection;
  /// Until its baseline is taken, whatever is found is first sight and not a change.
  bool armed = true;
  std::vector<Change> inbox;

  void tell(Change change) {
    if (armed) inbox.push_back(std::move(change));
  }
};

}  // namespace reloader
