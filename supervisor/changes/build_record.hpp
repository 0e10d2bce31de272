#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/changes/authorship.hpp"

namespace reloader {

/// When a service's last build ran, what it wrote, and whether a file was saved under it.
class BuildRecord {
 public:
  explicit BuildRecord(Authorship& authorship) : authorship_(authorship) {}

  void begin();
  /// The build's command has ended, though its last writes may not have been reported.
  void note_exit() { ended_ = WallClock::now(); }
  void end() { running_ = false; }
  bool is_running() const { return running_; }

  /// Whether a change was made while the build ran. Polling may report it only afterwards.
  bool note_if_saved_meanwhile(const Change& change);

  void add_product(const Change& change);
  /// Those that the child may be made of, and that have ended up with other bytes than before.
  std::vector<Change> take_products();
  /// Whether compiled sources reach the child through an executable or library that the build writes.
  bool makes_modules() const { return makes_modules_; }

  /// Only compiled sources have changed, so what the build writes decides whether there is a restart.
  bool products_decide = false;

 private:
  Authorship& authorship_;
  bool running_ = false;
  bool makes_modules_ = false;
  WallTime started_;
  WallTime ended_;
  std::optional<WallTime> saved_meanwhile_;
  std::map<std::string, Change> products_;
};

}  // namespace reloader
