#include "supervisor/access/shim_files.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/instance/runtime_folder.hpp"
#include "supervisor/process/environment.hpp"
#include "watcher/fs/listing.hpp"

namespace reloader {
namespace {

constexpr std::string_view kShimName = "libreloader-trace.so";
constexpr std::string_view kStandbyShimName = "libreloader-standby.so";

#ifdef RELOADER_SHIM_PLATFORMS
constexpr std::string_view kPlatform = "$PLATFORM";  // See the shim's CMakeLists.txt.
#else
constexpr std::string_view kPlatform;
#endif

bool unpack(const PackedFile& file, const std::string& folder) {
  const std::string path = join_path(folder, file.name);
  if (inspect(path).kind != FileKind::missing) return true;
  ::mkdir(std::string(parent_of(path)).c_str(), 0755);
  if (file.is_link) return ::symlink(std::string(file.bytes).c_str(), path.c_str()) == 0 || errno == EEXIST;
  const std::string draft = path + random_token();
  const Fd opened(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755));
  const bool is_done =
      opened && write_all(opened.get(), file.bytes) && ::rename(draft.c_str(), path.c_str()) == 0;
  ::unlink(draft.c_str());
  return is_done;
}

/// The files stay, one set for each user and version: a program that outlives us still names them.
std::optional<std::string> unpack_to_folder() {
  const std::vector<PackedFile> files = packed_shim();
  std::uint64_t version = 0;
  for (const PackedFile& file : files) version = hash_text(file.bytes, version);
  const auto variable = [](const char* name) { return environment_value(name).value_or("/tmp"); };
  for (const std::string& place :
       {variable("TMPDIR"), variable("XDG_RUNTIME_DIR"), {"/var/tmp"}, {"/dev/shm"}, variable("HOME")}) {
    struct statvfs mount {};
    if (::statvfs(place.c_str(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) != 0) continue;
    const std::string folder = fmt::format("{}/.reloader-{}-{:016x}", place, ::geteuid(), version);
    ::mkdir(folder.c_str(), 0755);
    struct stat status {};
    const bool is_ours = ::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                         status.st_uid == ::geteuid() && (status.st_mode & 022) == 0;
    if (is_ours && std::ranges::all_of(files, [&](const PackedFile& file) { return unpack(file, folder); }))
      return real_path(folder);
  }
  return std::nullopt;
}

std::optional<Shims> unpack_to_memory() {
  Shims shims;
  for (const PackedFile& file : packed_shim()) {
    if (file.name != kShimName && file.name != kStandbyShimName) continue;
    const Fd& memory =
        shims.in_memory.emplace_back(::memfd_create(std::string(file.name).c_str(), MFD_CLOEXEC));
    if (!memory || !write_all(memory.get(), file.bytes)) return std::nullopt;
    (file.name == kShimName ? shims.for_child : shims.for_standby) =
        fmt::format("{}/fd/{}", real_path_or_same("/proc/self"), memory.get());
  }
  return shims;
}

Shims shims_in(std::string folder) {
  // LD_PRELOAD has no way to quote its separators.
  if (folder.find_first_of(" :") != std::string::npos) folder = RuntimeFolder().link_to(folder);
  if (::getauxval(AT_PLATFORM) != 0) folder = join_path(folder, kPlatform);  // gVisor names none.
  return {join_path(folder, kShimName), join_path(folder, kStandbyShimName)};
}

}  // namespace

bool is_shim(std::string_view path) {
  return path.ends_with(kShimName) || path.ends_with(kStandbyShimName);
}

std::optional<Shims> find_shims() {
  if (&packed_shim != nullptr) {
    const std::optional<std::string> folder = unpack_to_folder();
    return folder ? shims_in(*folder) : unpack_to_memory();
  }
  const std::string self = real_path("/proc/self/exe").value_or("/");
  for (const char* folder : {"shim", RELOADER_SHIM_FOLDER}) {
    if (const auto path = real_path(join_path(absolute_path(folder, parent_of(self)), kShimName)))
      return shims_in(std::string(parent_of(*path)));
  }
  return std::nullopt;
}

}  // namespace reloader
