#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "watcher/rules/selection.hpp"

namespace reloader {

struct Change {
  enum class What { written, touched, removed };
  std::string path;  ///< As the user knows it, perhaps through a symlink.
  std::string real;
  bool is_module = false;
  What what = What::written;
  /// Of the content before and after; 0 if unknown.
  std::uint64_t old_hash = 0;
  std::uint64_t hash = 0;
  /// It is still open for writing, but another writer has come and gone.
  bool has_second_writer = false;
};

/// Whoever a file is watched for: the trees of one WatchSpec, or the modules of one subscription.
struct Audience {
  std::optional<Selection> selection;
  /// Until its baseline is taken, whatever is found is first sight and not a change.
  bool armed = true;
  std::vector<Change> inbox;

  void tell(Change change) {
    if (armed) inbox.push_back(std::move(change));
  }
};

/// Something about the watching itself that the user should know.
struct WatchProblem {
  std::string text;
  bool fatal = false;
};
using ProblemHandler = std::function<void(const WatchProblem&)>;

}  // namespace reloader
