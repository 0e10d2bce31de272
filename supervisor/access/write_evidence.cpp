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
  if (change.what == Change::What::touched || !coincides(suspect, now)) {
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
  return history.coincidences >= kCoincidencesToConvict ? Finding::child : Finding::perhaps_child;
}

bool WriteEvidence::coincides(const Suspect& suspect, TimePoint now) const {
  const auto [first, last] = suspect.change.heard.value_or(Change::Heard{now - kPollLag, now});
  const auto overlaps = [first = first, last = last](const Burst& burst) {
    return burst.by >= first - kEventLag && burst.after < last;
  };
  // The next child starts after that file, whoever has made it.
  if (suspect.change.what == Change::What::created && suspect.change.heard && overlaps(last_moments_))
    return true;
  std::uint64_t bytes = 0;
  for (const Burst& burst : bursts_) {
    if (overlaps(burst)) bytes += burst.bytes;
  }
  // An append to a large file writes little.
  return bytes > 0 && (suspect.change.what != Change::What::created || bytes >= suspect.size);
}

}  // namespace reloader
