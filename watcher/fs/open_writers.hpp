#pragma once

#include <string>

namespace reloader {

enum class Writers { none, some, unknown };

/// Whether any process has the regular file at `path` open for writing. The kernel answers only the file's
/// owner, and only for local file systems.
Writers find_writers(const std::string& path);

}  // namespace reloader
