#include "watcher/detect/comparison.hpp"

namespace reloader {

std::optional<Change::What> Comparison::verdict() const {
  const auto written_if = [](bool condition) {
    return condition ? std::optional(Change::What::written) : std::nullopt;
  };
  const bool only_attributes = hints.attributes && !hints.wrote;
  if (hints.exposed) return Change::What::written;
  if (before.state == FileEntry::State::listed)
    return written_if(!only_attributes || now.modified >= listed_at);
  if (!content || !old_content) {
    if (now.stamp == before.stamp) return written_if(hints.wrote);
    return written_if(!only_attributes || now.stamp.shape != before.stamp.shape);
  }
  if (content->hash != old_content->hash) return Change::What::written;

  // The same bytes count only after a touch. A copy that closes the file and at once gives it the
  // original's older time looks like one, but is the end of a save.
  const bool ends_a_copy =
      now.modified < old_content->modified && std::chrono::abs(now.changed - old_content->modified) < 20ms;
  const bool touched = now.modified != old_content->modified && !hints.wrote && !ends_a_copy;
  return touched && before.state != FileEntry::State::absent ? std::optional(Change::What::touched)
                                                             : std::nullopt;
}

}  // namespace reloader
