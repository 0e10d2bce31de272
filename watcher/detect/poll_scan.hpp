#pragma once

#include <deque>
#include <queue>
#include <string>
#include <vector>

#include "watcher/detect/file_check.hpp"
#include "watcher/tree/symlinks.hpp"

namespace reloader {

/// Goes over the index with stat. That is all there is for polled folders; elsewhere it takes the
/// baseline, and catches what gives no event, such as a write through a hard link or a mapping.
/// All of it runs in slices, so that the loop stays responsive.
class Audit {
 public:
  enum class Scope { all, polled, with_events };

  Audit(IOLoop& loop, Index& index, Links& links, Suspects& suspects)
      : loop_(loop), index_(index), links_(links), suspects_(suspects) {}

  /// Goes once over `scope`, ahead of other work, and then calls `done`.
  void sweep(Scope scope, Callback done);
  /// At leisure, stamps every file and hashes the most recently changed ones.
  void take_baseline();
  /// Grants the rotations their share of one period.
  void tick(Duration period);

  bool has_work() const;
  void run_until(TimePoint deadline);

 private:
  /// A position in the index that stays good while the index changes.
  struct Lap {
    Scope scope = Scope::all;
    bool hashing = false;
    std::string folder = {};
    std::string name = {};  ///< Empty at the start of a folder.
  };
  struct Rotation {
    Lap lap;
    Duration budget = 0s;
  };

  /// Whether the lap is complete.
  bool advance(Lap& lap, TimePoint deadline);
  bool visit(Lap& lap, Folder& folder, TimePoint deadline);
  void check_folder(Folder& folder, const Fd& opened);
  void rotate(Rotation& rotation, TimePoint deadline);
  void rank_for_hashing(WallTime modified);

  IOLoop& loop_;
  Index& index_;
  Links& links_;
  Suspects& suspects_;
  std::deque<std::pair<Lap, Callback>> sweeps_;
  Rotation polled_{{Scope::polled}};
  Rotation with_events_{{Scope::with_events}};
  std::optional<Lap> baseline_;
  /// The modification times of the files that the baseline will hash, oldest on top.
  std::priority_queue<WallTime, std::vector<WallTime>, std::greater<>> newest_;
  long ties_left_ = 0;
};

}  // namespace reloader
