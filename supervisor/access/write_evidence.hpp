#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "loop/base/time.hpp"
#include "watcher/change.hpp"

namespace reloader {

/// Guesses which files a child has written when the shim cannot see into it. The kernel counts the bytes that
/// a process writes, but names no file; so a change is put down to the child only if that count moved just
/// then, and the file is nothing that a person would write.
class WriteEvidence {
 public:
  struct Suspect {
    const Change& change;
    std::uint64_t size;
    /// Whether it is a source, or lies beside tracked files of its kind. That is costly to find out.
    std::function<bool()> could_be_a_persons;
    TimePoint modified = {};
  };
  enum class Finding {
    someone_else,
    perhaps_child,  ///< Not enough to drop the change.
    child,
  };

  /// A new child, whose count starts from nothing.
  void start_over(TimePoint now) {
    count_ = 0;
    counted_at_ = now;
  }
  /// The more often this is called, and above all after each batch of events, the sharper the evidence.
  /// The count was begun at `began`, and the events of all writes in it have been heard by `now`.
  void note_count(std::uint64_t bytes, TimePoint began, TimePoint now);
  /// The child is gone, and with it the count of its last moments.
  void note_end(TimePoint now) { last_moments_ = {counted_at_, now, 0}; }
  /// When to count again if no event comes first.
  Duration next_count_in(TimePoint now) const;
  Finding weigh(const Suspect& suspect, TimePoint now);

 private:
  /// Between two counts, the child has written.
  struct Burst {
    TimePoint after;
    TimePoint by;
    std::uint64_t bytes;
    bool is_explained = false;  ///< By a file that has been put down to the child.
  };
  struct History {
    int coincidences = 0;
    bool is_a_persons = false;  ///< It has once changed while the child was not writing.
  };

  /// The bursts in which the child may have written that file.
  std::vector<Burst*> bursts_at(const Suspect& suspect, TimePoint now);
  bool coincides(const Suspect& suspect, const std::vector<Burst*>& bursts) const;

  std::uint64_t count_ = 0;
  TimePoint counted_at_;
  std::deque<Burst> bursts_;
  Burst last_moments_{};
  std::unordered_map<std::string, History> files_;
  TimePoint last_new_file_;
  std::optional<TimePoint> last_suspicion_;
};

}  // namespace reloader
