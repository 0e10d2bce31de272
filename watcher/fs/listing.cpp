#include "watcher/fs/listing.hpp"

#include <dirent.h>

#include <algorithm>
#include <array>

namespace reloader {
namespace {

FileKind listed_kind(const Fd& folder, const dirent64& entry) {
  switch (entry.d_type) {
    case DT_REG: return FileKind::file;
    case DT_DIR: return FileKind::folder;
    case DT_LNK: return FileKind::link;
    case DT_UNKNOWN: return inspect_at(folder.get(), entry.d_name).kind;
    default: return FileKind::other;
  }
}

}  // namespace

Listing::Listing(const Fd& folder) {
  alignas(dirent64) std::array<char, 32768> block;
  for (ssize_t size = 0; (size = ::getdents64(folder.get(), block.data(), block.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(block.data() + at);
      at += entry.d_reclen;
      const std::string_view name = entry.d_name;
      if (name != "." && name != "..") items_.push_back({std::string(name), listed_kind(folder, entry)});
    }
  }
  std::ranges::sort(items_, {}, &Item::name);
}

FileKind Listing::kind_of(std::string_view name) const {
  const auto found = std::ranges::lower_bound(items_, name, std::less<>(), &Item::name);
  return found != items_.end() && found->name == name ? found->kind : FileKind::missing;
}

Fd open_folder(const std::string& path) {
  return Fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW));
}

}  // namespace reloader
