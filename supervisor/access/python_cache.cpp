#include "supervisor/access/python_cache.hpp"

#include <endian.h>
#include <unistd.h>

#include <array>

#include "loop/base/path.hpp"
#include "watcher/fs/listing.hpp"

namespace reloader {
namespace {

/// "app" for "app.cpython-311.opt-1.pyc".
std::string_view module_of(std::string_view name) {
  return name.substr(0, name.find('.'));
}

void remove_caches_of(std::string_view source, const std::string& folder) {
  const Fd cache = open_folder(folder);
  const Listing listing(cache);
  for (const Listing::Item& item : listing.items()) {
    if (item.name.ends_with(".pyc") && module_of(item.name) == module_of(name_of(source)))
      ::unlinkat(cache.get(), item.name.c_str(), 0);
  }
}

}  // namespace

std::optional<std::string> PythonCache::note_bytecode(const std::string& path) {
  const std::string_view cache = parent_of(path);
  const std::string name = std::string(module_of(name_of(path))) + ".py";
  if (name_of(cache) == "__pycache__") return join_path(parent_of(cache), name);
  if (const std::string_view folder = parent_of(last_source_);
      name_of(last_source_) == name && cache.size() > folder.size() && cache.ends_with(folder))
    prefixes_.emplace(cache.substr(0, cache.size() - folder.size()));
  for (const std::string& prefix : prefixes_) {
    if (is_within(cache, prefix)) return join_path(cache.substr(prefix.size()), name);
  }
  return std::nullopt;
}

void PythonCache::mark_stale(const std::string& source) {
  if (source.ends_with(".py")) stale_.insert(source);
}

void PythonCache::remove_stale(bool for_good) {
  for (const std::string& source : stale_) {
    const std::string folder(parent_of(source));
    remove_caches_of(source, join_path(folder, "__pycache__"));
    for (const std::string& prefix : prefixes_) remove_caches_of(source, prefix + folder);
  }
  if (for_good) stale_.clear();
}

bool is_wrongly_trusted(const std::string& bytecode, const FileInfo& cache, const FileInfo& source) {
  // Only a cache that we can delete could ever be put right.
  if (source.modified <= cache.modified || ::access(std::string(parent_of(bytecode)).c_str(), W_OK) != 0)
    return false;
  // PEP 552: the magic number, flags, and then the source's time and size.
  std::array<std::uint32_t, 4> header{};
  read_file(bytecode, sizeof header).value_or("").copy(reinterpret_cast<char*>(header.data()), sizeof header);
  const auto seconds = static_cast<std::uint32_t>(source.modified.time_since_epoch() / 1s);
  return header[1] == 0 && le32toh(header[2]) == seconds &&
         le32toh(header[3]) == static_cast<std::uint32_t>(source.size);
}

}  // namespace reloader
