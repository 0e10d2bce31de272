#pragma once

#include <string>
#include <vector>

namespace reloader {

enum class Binary {
  none,     ///< A script, or no program at all.
  dynamic,  ///< An executable or library that goes through libc.
  opaque,   ///< Static, or Go: it talks to the kernel itself, so the shim sees nothing.
};

Binary classify_binary(const std::string& path);

/// Every place at which the dynamic loader looks for an executable's libraries, whether it finds them or not.
std::vector<std::string> libraries_sought_by(const std::string& executable, const std::string& folder,
                                             const std::string& library_path);

}  // namespace reloader
