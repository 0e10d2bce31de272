#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loop/base/fd.hpp"

namespace reloader {

/// Whether a mapped file is one of our preloaded libraries.
bool is_shim(std::string_view path);
/// The two libraries, as LD_PRELOAD is to name them.
struct Shims {
  std::string for_child;
  std::string for_standby;
  std::vector<Fd> in_memory = {};  ///< What those names lead to, where no folder could hold them.
};

/// They lie beside this executable, in a build folder or an installation; or they are unpacked from it.
std::optional<Shims> find_shims();

struct PackedFile {
  std::string_view name;
  std::string_view bytes;  ///< For a link, its target.
  bool is_link = false;
};
/// The shim's folder. Only the one-file build defines this.
[[gnu::weak]] std::vector<PackedFile> packed_shim();

}  // namespace reloader
