#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "supervisor/access/tracer.hpp"

namespace reloader {

/// All that a standby has read, looked at, listed or failed to find, and how it was then.
class Footprint {
 public:
  WallTime began() const { return began_; }
  void note(const Access& access);
  bool has_read(const std::string& path) const { return seen_.contains(path); }
  /// A path that is, or may be, no longer as it was. The libraries of `processes` count too.
  std::optional<std::string> find_change(const std::vector<pid_t>& processes) const;

 private:
  bool is_old(const FileInfo& file) const { return file.changed < began_ - kClockGrain; }

  struct Listed {
    WallTime changed;
    std::optional<std::uint64_t> names;  ///< A digest; nothing if they changed before we could look.
  };

  WallTime began_ = WallClock::now();
  std::unordered_map<std::string, FileInfo> seen_;
  std::unordered_map<std::string, Listed> listed_;
};

}  // namespace reloader
