#include "supervisor/access/write_evidence.hpp"

namespace reloader {
namespace {

/// A file that was there before is the child's once it has changed this often, each time with a write.
constexpr int kCoincidencesToConvict = 3;
/// A count may already include a write whose event is read just after it.
constexpr Duration kEventLag = 500us;
/// Polling does not tell when a file changed, only that it did since the last look.
constexpr Duration kPollLag = 1500ms;
constexpr Duration kMemory = 10s;
constexpr std::size_t kMostFiles = 100'000;

}  // namespace

void WriteEvidence::note_count(std::uint64_t bytes, TimePoint began, TimePoint now) {
  if (bytes > count_) bursts_.push_back({counted_at_, now, bytes - count_});
  count_ = bytes;
  counted_at_ = began;
  while (!bursts_.empty() && bursts_.front().by < now - kMemory) bursts_.pop_front();
}

Duration WriteEvidence::next_count_in(TimePoint now) const {
  // A file is not convicted of a write that the child made some time before it changed.
  return last_suspicion_ && now - *last_suspicion_ < 1min ? 10ms : 250ms;
}

WriteEvidence::Finding WriteEvidence::weigh(const Suspect& suspect, TimePoint now) {
  const Change& change = suspect.change;
  if (files_.size() >= kMostFiles) files_.clear();
  History& history = files_[change.real];
  if (change.what == Change::What::removed) {  // That writes no bytes.
    const bool was_childs = history.coincidences >= kCoincidencesToConvict && !history.is_a_persons;
    files_.erase(change.real);
    return was_childs ? Finding::child : Finding::someone_else;
  }
  const std::vector<Burst*> bursts = bursts_at(suspect, now);
  if (change.what == Change::What::touched || !coincides(suspect, bursts)) {
    history.is_a_persons = history.coincidences < kCoincidencesToConvict;
    return Finding::someone_else;
  }
  if (history.is_a_persons) return Finding::someone_else;
  if (suspect.could_be_a_persons()) return Finding::perhaps_child;
  if (change.what == Change::What::created) {
    history.coincidences = kCoincidencesToConvict;
    last_new_file_ = now;
  } else if (change.heard || now - last_new_file_ > kPollLag) {  // Else any save would coincide.
    if (++history.coincidences < kCoincidencesToConvict) last_suspicion_ = now;
  }
  if (history.coincidences < kCoincidencesToConvict) return Finding::perhaps_child;
  for (Burst* burst : bursts) burst->is_explained = true;
  return Finding::child;
}

std::vector<WriteEvidence::Burst*> WriteEvidence::bursts_at(const Suspect& suspect, TimePoint now) {
  const Change::Heard heard = suspect.change.heard.value_or(Change::Heard{now - kPollLag, now});
  std::vector<Burst*> found;
  for (Burst& burst : bursts_) {
    const bool has_made_draft = suspect.change.was_moved_here && !burst.is_explained &&
                                burst.by >= suspect.modified && burst.after < suspect.modified + kClockGrain;
    if (burst.after < heard.last && (burst.by >= heard.first - kEventLag || has_made_draft))
      found.push_back(&burst);
  }
  return found;
}

bool WriteEvidence::coincides(const Suspect& suspect, const std::vector<Burst*>& bursts) const {
  const std::optional<Change::Heard>& heard = suspect.change.heard;
  if (suspect.change.what == Change::What::created && heard && heard->first <= last_moments_.by &&
      heard->last > last_moments_.after)
    return true;
  std::uint64_t bytes = 0;
  for (const Burst* burst : bursts) bytes += burst->bytes;
  // An append to a large file writes little.
  return bytes > 0 && (suspect.change.what != Change::What::created || bytes >= suspect.size);
}

}  // namespace reloader
