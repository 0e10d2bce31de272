#pragma once

#include <set>
#include <string>

#include "loop/base/time.hpp"

namespace reloader {

/// Notices when starts or builds seem to cause the changes that repeat them. Timing proves nothing, since
/// autosave looks the same; so where there is no proof it delays, but never drops.
class RestartBackoff {
 public:
  struct Advice {
    Duration delay = 0s;
    bool show_hint = false;
  };

  void on_spawn(TimePoint now);
  void on_build_started() { counted_this_build_ = false; }

  /// For a change that is not proved to be the child's. `blind` is whether it never could be.
  Advice on_change(const std::string& path, TimePoint now, bool blind);
  /// For a change that is not proved to be the running build's. A delay counts from the build's end.
  Advice on_change_during_build(const std::string& path);

 private:
  TimePoint spawned_;
  bool counted_this_start_ = true;
  int streak_ = 0;        ///< Starts in a row that a change followed soon.
  int quick_streak_ = 0;  ///< Those of them that it followed at once.
  std::set<std::string> delayed_;

  std::set<std::string> changed_between_builds_;
  bool counted_this_build_ = false;
  int spoiled_builds_ = 0;
};

}  // namespace reloader
