#pragma once

#include <array>
#include <functional>
#include <set>
#include <unordered_map>

#include "watcher/rules/glob.hpp"

namespace reloader {

/// Narrows many patterns down to the few that could match a path. Each is filed under its rarest clue.
class GlobIndex {
 public:
  using Numbers = std::vector<std::size_t>;

  void add(const Glob& glob, std::size_t number);
  /// Calls `visit` with lists, each in ascending order, that between them hold all that could match.
  void find(std::string_view folder, std::string_view name,
            const std::function<void(const Numbers&)>& visit) const;

 private:
  std::unordered_map<std::size_t, Numbers> by_clue_;  ///< By digest.
  std::array<std::set<std::size_t>, 3> lengths_;      ///< Of the clues for each place.
  Numbers without_clue_;
};

}  // namespace reloader
