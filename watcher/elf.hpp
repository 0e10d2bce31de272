#pragma once

#include <string>

namespace reloader {

enum class Binary {
  none,     ///< A script, or no program at all.
  dynamic,  ///< An executable or library that goes through libc.
  opaque,   ///< Static, or Go: it talks to the kernel itself, so the shim sees nothing.
};

Binary classify_binary(const std::string& path);

}  // namespace reloader
