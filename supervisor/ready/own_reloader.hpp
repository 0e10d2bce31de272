#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reloader {

/// What to change, if this is the command line of a server that restarts itself. Two reloaders restart twice,
/// and the inner one outlives a crash, so that nobody hears of it.
std::optional<std::string> advice_on_own_reloader(const std::vector<std::string_view>& words,
                                                  std::string_view environment, bool is_narrowed);

}  // namespace reloader
