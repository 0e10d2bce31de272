#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "supervisor/access/tracer.hpp"
#include "supervisor/process/procfs.hpp"

namespace reloader {

/// Whether the shim sees all that one run of a job does. Most of that is observed: a program that was started
/// and never reported, one that has no shim in its memory, one that has not been seen to read its own script.
class Visibility {
 public:
  /// The job is not under the shim at all, or reports have been lost.
  void give_up(std::string reason) {
    if (!blindness_) blindness_ = std::move(reason);
  }
  void note(const Access& access);
  /// Judges a process by what it has mapped; nothing if that cannot be seen.
  void inspect_process(pid_t pid, const std::optional<std::vector<procfs::CodeFile>>& code);
  /// For a process that has had time to load the script that it was given.
  void check_script(pid_t pid);
  /// The job has ended, so a program that has not reported never will.
  void conclude();

  /// Why some of the job cannot be seen, once that is certain.
  const std::optional<std::string>& blindness() const { return blindness_; }
  /// Whether all of it has been seen so far. For a moment after a start neither this nor blindness holds.
  bool is_complete() const { return !blindness_ && !programs_.empty() && awaited_.empty(); }
  /// The paths of all that it has run.
  const std::set<std::string, std::less<>>& programs() const { return judged_; }
  /// What a process runs, for people.
  std::string program_of(pid_t pid) const;

 private:
  void judge_executable(const std::string& path);

  std::optional<std::string> blindness_;
  std::map<pid_t, std::string> programs_;
  std::map<pid_t, std::string> awaited_;  ///< Started, and not heard from.
  std::set<pid_t> muted_;
  std::map<pid_t, TimePoint> doubted_;  ///< Since when they have had no shim, as is so during an exec.
  std::set<std::string, std::less<>> judged_;
  std::set<std::size_t> names_read_;  ///< Digests, without folder or extension.
};

}  // namespace reloader
