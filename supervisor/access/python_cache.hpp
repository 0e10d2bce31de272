#pragma once

#include <optional>
#include <string>

#include "watcher/fs/stamp.hpp"

namespace reloader {

/// Deletes the cached bytecode of a Python source. Python trusts a cache whose source has the same size and
/// the same whole-second time, so after two quick saves it would run the first. `cache_prefix` is the
/// child's PYTHONPYCACHEPREFIX, if it has one.
void remove_bytecode(const std::string& source, const std::string& cache_prefix);

/// Whether Python would take this cache for current although its source was saved after it was made.
bool is_wrongly_trusted(const std::string& bytecode, const FileInfo& source);

/// The source that a cached bytecode file was made from; nothing for any other path.
std::optional<std::string> source_of_bytecode(const std::string& path, const std::string& cache_prefix);

}  // namespace reloader
