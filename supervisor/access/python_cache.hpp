#pragma once

#include <optional>
#include <set>
#include <string>

#include "watcher/fs/stamp.hpp"

namespace reloader {

/// Keeps Python from running stale bytecode. It trusts a cache whose source has the same size and the same
/// whole-second time, so after two quick saves it would run the first.
class PythonCache {
 public:
  /// Python keeps its caches below this folder, in place of __pycache__.
  void add_prefix(const std::string& prefix) { prefixes_.insert(prefix); }
  /// Python has looked at a source, and is about to look for its cache.
  void note_source(const std::string& path) { last_source_ = path; }
  /// It has looked for a cache. Learns the prefix from that, and gives the source, if that can be told.
  std::optional<std::string> note_bytecode(const std::string& path);

  /// The source has changed.
  void mark_stale(const std::string& source);
  /// Deletes the caches of such sources. While the old child runs it could write one again from the old text,
  /// so they stay marked unless this is `for_good`.
  void remove_stale(bool for_good);

 private:
  std::set<std::string> prefixes_;
  std::string last_source_;
  std::set<std::string> stale_;
};

/// Whether Python would take this cache for current although its source was saved after it was made.
bool is_wrongly_trusted(const std::string& bytecode, const FileInfo& cache, const FileInfo& source);

}  // namespace reloader
