#pragma once

#include <string>

#include "watcher/rules/selection.hpp"

namespace reloader {

struct Explanation {
  bool watched;
  std::string reason;
};

/// Retraces the walk from the selection's roots down to `path`, which need not exist. Paths in the
/// reason are shortened to `shown_from`.
Explanation explain(const Selection& selection, const std::string& path, const std::string& shown_from);

}  // namespace reloader
