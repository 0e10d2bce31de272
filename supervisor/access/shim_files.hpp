#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reloader {

inline constexpr std::string_view kShimName = "libreloader-trace.so";
inline constexpr std::string_view kStandbyShimName = "libreloader-standby.so";

/// Whether a mapped file is one of our preloaded libraries.
bool is_shim(std::string_view path);
/// The real path of the first: beside this executable, in a build folder or an installation; or unpacked from
/// it.
std::optional<std::string> find_shim();

/// How LD_PRELOAD is to name its folder.
std::string preloaded_folder(const std::string& shim);

struct PackedFile {
  std::string_view name;
  std::string_view bytes;  ///< For a link, its target.
  bool is_link = false;
};
/// The shim's folder. Only the one-file build defines this.
[[gnu::weak]] std::vector<PackedFile> packed_shim();

}  // namespace reloader
