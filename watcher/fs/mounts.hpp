#pragma once

#include <string_view>

#include "loop/base/fd.hpp"

namespace reloader {

/// What matters about a file system to someone who watches it.
struct FileSystem {
  enum class Kind {
    local,
    foreign,  ///< Files can change behind this kernel's back, with no event.
    pseudo,   ///< Holds no files worth the name, like /proc.
  };
  Kind kind = Kind::local;
  std::string_view name;
  bool has_disk = true;
};

FileSystem file_system_of(int fd);

}  // namespace reloader
