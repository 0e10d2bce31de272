#include "watcher/rules/glob_index.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {
namespace {

using Place = Glob::Clue::Place;

std::size_t key_of(Place place, std::string_view text) {
  return std::hash<std::string_view>()(text) + static_cast<std::size_t>(place);
}

}  // namespace

void GlobIndex::add(const Glob& glob, std::size_t number) {
  const std::vector<Glob::Clue> clues = glob.clues();
  if (clues.empty()) return without_clue_.push_back(number);
  const Glob::Clue& rarest = *std::ranges::min_element(
      clues, {}, [this](const Glob::Clue& clue) { return by_clue_[key_of(clue.place, clue.text)].size(); });
  by_clue_[key_of(rarest.place, rarest.text)].push_back(number);
  lengths_.at(static_cast<std::size_t>(rarest.place)).insert(rarest.text.size());
}

void GlobIndex::find(std::string_view folder, std::string_view name,
                     const std::function<void(const Numbers&)>& visit) const {
  visit(without_clue_);
  if (by_clue_.empty()) return;
  const auto look_up = [&](Place place, std::string_view text) {
    if (const auto found = by_clue_.find(key_of(place, text)); found != by_clue_.end()) visit(found->second);
  };
  look_up(Place::any_name, name);
  for (; folder.size() > 1 && folder.starts_with('/'); folder = parent_of(folder))
    look_up(Place::any_name, name_of(folder));
  for (const Place place : {Place::start_of_last, Place::end_of_last}) {
    for (const std::size_t length : lengths_.at(static_cast<std::size_t>(place))) {
      if (length <= name.size())
        look_up(place, name.substr(place == Place::start_of_last ? 0 : name.size() - length, length));
    }
  }
}

}  // namespace reloader
