#pragma once

#include <deque>
#include <queue>
#include <string>
#include <vector>

#include "watcher/tree/symlinks.hpp"

namespace reloader {

/// Goes over the index with stat. That is all there is for polled folders; elsewhere it takes the
/// baseline, and catches what gives no event, such as a write through a hard link or a mapping.
/// All of it runs in slices, so that the loop stays responsive.
class PollScan {
 public:
  enum class Scope { all, polled, with_events };

  PollScan(const IOLoop& loop, Index& index, PendingFiles& pending, ContentCache& contents,
           const WatchedPaths& paths, Symlinks& links)
      : loop_(loop), index_(index), pending_(pending), contents_(contents), paths_(paths), links_(links) {}

  /// Goes once over `scope`, ahead of other work. Returns the number that swept() will then reach.
  std::uint64_t sweep(Scope scope);
  std::uint64_t swept() const { return swept_; }
  /// Checks one file now, if it is polled.
  void poll(const std::string& real);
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
    bool at_links = false;  ///< The name is that of a symlink: the files are done.
  };
  struct Rotation {
    Lap lap;
    Duration budget = 0s;
  };

  /// Whether the lap is complete.
  bool advance(Lap& lap, TimePoint deadline);
  bool visit_files(Lap& lap, Folder& folder, TimePoint deadline);
  bool visit(Lap& lap, Folder& folder, TimePoint deadline);
  void check_folder(const Lap& lap, Folder& folder, const Fd& opened);
  void check_file(Folder& folder, FileEntry& entry, const FileInfo& info);
  void rotate(Rotation& rotation, TimePoint deadline);
  void rank_for_hashing(WallTime modified);

  const IOLoop& loop_;
  Index& index_;
  PendingFiles& pending_;
  ContentCache& contents_;
  const WatchedPaths& paths_;
  Symlinks& links_;
  std::deque<Lap> sweeps_;
  std::uint64_t swept_ = 0;
  Rotation polled_{{Scope::polled}};
  Rotation with_events_{{Scope::with_events}};
  std::optional<Lap> baseline_;
  /// The modification times of the files that the baseline will hash, oldest on top.
  std::priority_queue<WallTime, std::vector<WallTime>, std::greater<>> newest_;
  long ties_left_ = 0;
};

}  // namespace reloader
