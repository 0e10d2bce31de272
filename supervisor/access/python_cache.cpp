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

}  // namespace

void remove_bytecode(const std::string& source, const std::string& cache_prefix) {
  if (!source.ends_with(".py")) return;
  const std::string folder(parent_of(source));
  const Fd cache =
      open_folder(cache_prefix.empty() ? join_path(folder, "__pycache__") : cache_prefix + folder);
  const Listing listing(cache);
  for (const Listing::Item& item : listing.items()) {
    if (item.name.ends_with(".pyc") && module_of(item.name) == module_of(name_of(source))) {
      ::unlinkat(cache.get(), item.name.c_str(), 0);
    }
  }
}

bool is_wrongly_trusted(const std::string& bytecode, const FileInfo& source) {
  // Only a cache that we can delete could ever be put right.
  if (source.modified <= inspect(bytecode).modified ||
      ::access(std::string(parent_of(bytecode)).c_str(), W_OK) != 0)
    return false;
  // PEP 552: the magic number, flags, and then the source's time and size.
  std::array<std::uint32_t, 4> header{};
  read_file(bytecode, sizeof header).value_or("").copy(reinterpret_cast<char*>(header.data()), sizeof header);
  const auto seconds = static_cast<std::uint32_t>(source.modified.time_since_epoch() / 1s);
  return header[1] == 0 && le32toh(header[2]) == seconds &&
         le32toh(header[3]) == static_cast<std::uint32_t>(source.size);
}

std::optional<std::string> source_of_bytecode(const std::string& path, const std::string& cache_prefix) {
  if (!path.ends_with(".pyc")) return std::nullopt;
  const std::string_view cache = parent_of(path);
  const std::string name = std::string(module_of(name_of(path))) + ".py";
  if (name_of(cache) == "__pycache__") return join_path(parent_of(cache), name);
  if (cache_prefix.empty() || !is_within(cache, cache_prefix)) return std::nullopt;
  return join_path(cache.substr(cache_prefix.size()), name);
}

}  // namespace reloader
