#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "loop/base/time.hpp"
#include "watcher/fs/stamp.hpp"

namespace reloader {

/// A watched file is no longer what it was.
struct Change {
  enum class What { created, written, touched, removed };
  /// When its first and its last event came.
  struct Heard {
    TimePoint first;
    TimePoint last;
  };

  std::string path;  ///< As the user knows it, perhaps through a symlink.
  std::string real;
  What what = What::written;
  bool is_in_tree = false;
  bool is_module = false;
  /// Of the content before and after; 0 if unknown.
  std::uint64_t old_hash = 0;
  std::uint64_t hash = 0;
  std::optional<Stamp> old_stamp = {};
  /// It is still open for writing, but another writer has come and gone.
  bool has_second_writer = false;
  /// Set if the file has further names. The same write is found under each of them, with this stamp.
  std::optional<Stamp> shared_stamp = {};
  bool was_moved_here = false;      ///< So it was written under another name, before its events.
  std::optional<Heard> heard = {};  ///< Nothing if it was found by polling.
};

/// Something about the watching itself that the user should know.
struct WatchProblem {
  std::string text;
  bool fatal = false;
};
using ProblemHandler = std::function<void(const WatchProblem&)>;

}  // namespace reloader
