#pragma once

#include <optional>
#include <set>
#include <string>

#include "supervisor/access/author.hpp"
#include "supervisor/access/observer.hpp"
#include "supervisor/access/write_evidence.hpp"

namespace reloader {

/// Answers "who wrote it?" for one service: by the proof in Outputs, and for a child that the shim cannot see
/// into, by evidence. In doubt it was a person.
class Authorship : Immovable {
 public:
  struct Finding {
    Author author;
    bool may_be_child = false;  ///< There is some evidence, but not enough.
  };

  Authorship(IOLoop& loop, Watching& watching, const JobObserver& jobs)
      : loop_(loop), watching_(watching), jobs_(jobs) {}

  void on_spawn();
  /// The child has exited or is gone. The first of the two counts: after an exit no next start need follow.
  void on_end();
  /// To be called after each batch of events, and before asking. Takes in the shim's reports and the child's
  /// counts.
  void catch_up();

  /// Asked once for each change.
  Finding author_of(const Change& change);
  /// Whether a file that is open for writing is a child's log or the like, and so not worth waiting for.
  bool is_kept_open_by_child(const std::string& real);
  /// Claims the watched files that the child has open for writing.
  void claim_open_files();
  /// Whether git tracks this file, or others of its kind beside it.
  bool is_among_tracked(const std::string& real);

  Writer build() const { return {&jobs_, true}; }

 private:
  void count_writes();
  std::optional<Writer> last_writer_of(const std::string& real);

  IOLoop& loop_;
  Watching& watching_;
  const JobObserver& jobs_;
  WriteEvidence evidence_;
  bool counts_disk_writes_ = true;
  bool has_ended_ = false;
  std::optional<TrackedFiles> tracked_;
  TimePoint looked_at_open_files_;
  Timer count_timer_{loop_};
};

}  // namespace reloader
