#include "supervisor/access/footprint.hpp"

#include "loop/base/path.hpp"
#include "supervisor/access/shim_files.hpp"
#include "supervisor/process/procfs.hpp"
#include "supervisor/shim/names.hpp"
#include "watcher/fs/link_resolution.hpp"
#include "watcher/fs/listing.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {
namespace {

/// An editor's swap files come and go, and Python's caches.
std::uint64_t digest_of_names(const std::string& folder) {
  const Listing listing(open_folder(real_path_or_same(folder)));
  std::uint64_t sum = 0;
  for (const auto& [name, kind] : listing.items()) {
    if (match_builtin({folder, name, kind == FileKind::folder}) == nullptr)
      sum += hash_text(name, static_cast<std::uint64_t>(kind));
  }
  return sum;
}

}  // namespace

void Footprint::note(const Access& access) {
  using shim::Kind;
  const std::string& path = access.path;
  // Python checks a cache against its source, and that counts.
  if ((access.kind < Kind::read && access.kind != Kind::started) || access.kind > Kind::missing ||
      shim::is_runtimes_own(path))
    return;
  seen_.try_emplace(path, access.file);
  if (access.kind != Kind::listed || listed_.contains(path)) return;
  const std::uint64_t names = digest_of_names(path);
  const bool is_as_listed = inspect_target(path).changed == access.file.changed;
  listed_[path] = {access.file.changed, is_as_listed ? std::optional(names) : std::nullopt};
}

std::optional<std::string> Footprint::find_change(const std::vector<pid_t>& processes) const {
  std::optional<std::string> folder;
  for (const auto& [path, then] : seen_) {
    const FileInfo now = inspect_target(path);
    if (now.kind != then.kind || now.inode != then.inode) return path;
    if (now.kind == FileKind::file && (now.stamp != then.stamp || !is_old(now))) return path;
    const auto listed = now.kind == FileKind::folder ? listed_.find(path) : listed_.end();
    if (listed != listed_.end() && now.changed != listed->second.changed &&
        listed->second.names != digest_of_names(path))
      folder = path;  // A file says more.
  }
  for (const pid_t pid : processes) {
    for (const procfs::CodeFile& file : procfs::code_of(pid).value_or(std::vector<procfs::CodeFile>())) {
      if (!is_shim(file.path) && (file.deleted || !is_old(inspect(file.path)))) return file.path;
    }
  }
  return folder;
}

}  // namespace reloader
