#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "supervisor/access/tracer.hpp"
#include "watcher/watcher.hpp"

namespace reloader {

/// A child or a build of one service.
struct Writer {
  const void* service;  ///< Null for what our own output is piped into.
  bool is_build;
  bool operator==(const Writer&) const = default;
};

/// What all children and builds are proved to have written. A claim covers one write of one path: it holds
/// for as long as the file is as that write left it, so a later write by anyone else counts.
class Outputs : Immovable {
 public:
  Outputs(IOLoop& loop, const Watcher& watcher) : loop_(loop), watcher_(watcher) {}

  /// Takes in what the shim has seen, if it is a write.
  void note(const Access& access, Writer writer);
  /// Claims the watched files that these processes have open for writing. That misses nearly all short
  /// writes.
  void claim_open_files(const std::vector<pid_t>& processes, Writer writer);
  /// Claims the files that our output goes to, directly or through a pipe.
  void claim_piped_output();
  /// Claims a file as it is now.
  void claim(const std::string& real, Writer writer);

  /// Who is responsible for `real` being as it is now.
  std::optional<Writer> writer_of(const std::string& real);
  /// Who is responsible for all of a change, given that answer for its file. Asked once for each change.
  std::optional<Writer> settle(const Change& change, std::optional<Writer> last_writer);
  /// Whether that service has ever written this file.
  bool has_written(const void* service, std::string_view real) const;
  /// The files that `writer` has written since `time`, and that are still as it left them.
  std::vector<std::string> written_since(WallTime time, Writer writer);

 private:
  struct Claim {
    Writer writer{};
    FileInfo left;         ///< Only the inode counts while the file is open.
    WallTime time;         ///< When the writer was last known to be at it.
    bool is_made = false;  ///< Else the write has only been announced.
    bool is_open = false;
    bool has_moved_a_folder = false;
    std::optional<TimePoint> announced;
    /// The state that someone else had left, if the write has replaced that.
    std::optional<Stamp> overwritten;
    std::optional<Stamp> hides_a_save_at;
  };

  void announce(const Access& access, Writer writer);
  void record(const std::string& real, Writer writer, const FileInfo& left, bool is_open);
  void close_if_done(const std::string& real, Claim& claim);
  void close_as_read(const Access& access);
  void retry_open_claims();
  std::optional<Writer> mover_of(const std::string& real, const FileInfo& info) const;
  void forget_old_claims();

  IOLoop& loop_;
  const Watcher& watcher_;
  std::unordered_map<std::string, Claim> claims_;
  std::size_t most_claims_ = 100'000;
  std::unordered_set<std::uint64_t> ever_written_;  ///< Digests of a service and a path.
  std::set<std::string> open_;                      ///< Those of the open claims that are watched.
  std::optional<std::vector<pid_t>> output_readers_;
  Duration retry_after_ = 0s;
  Timer retry_{loop_};
};

}  // namespace reloader
