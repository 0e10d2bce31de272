#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "loop/handles.hpp"
#include "watcher/fs/stamp.hpp"

namespace reloader {

/// Remembers the state in which a proven writer left each file. A change is that writer's own for as long
/// as the file is still in that state, so a later write by anyone else counts.
class OwnWrites {
 public:
  explicit OwnWrites(IOLoop& loop) : loop_(loop) {}

  /// The writer is about to create, replace or remove `real`.
  void begin(const std::string& real);
  /// It has done so, or has the file open for writing. The claim lasts until the file is closed.
  void claim(const std::string& real);

  /// Whether the writer is responsible for `real` being as it is now.
  bool explains(const std::string& real);
  bool has_written(const std::string& real) const { return claims_.contains(real); }
  /// The files that were claimed since `time`, and are still as the writer left them.
  std::vector<std::string> written_since(WallTime time);

 private:
  struct Claim {
    FileInfo left;  ///< Only the inode counts while the claim is open.
    WallTime time;
    std::optional<TimePoint> begun;
  };

  void close_if_done(const std::string& real);
  void retry_open_claims();
  bool moved_with_its_folder(const std::string& real, const FileInfo& info) const;

  IOLoop& loop_;
  std::map<std::string, Claim, std::less<>> claims_;
  std::set<std::string> open_;
  Duration retry_after_ = 0s;
  Timer retry_{loop_};
};

}  // namespace reloader
