#include "loop/base/path.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "loop/base/fd.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

mode_t type_of(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

}  // namespace

std::string join_path(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path += folder;
  if (!name.empty() && !folder.ends_with('/')) path += '/';
  return path += name;
}

std::string_view parent_of(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view extension_of(std::string_view path) {
  const std::string_view name = name_of(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : name.substr(dot + 1);
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (folder == "/" || path.size() == folder.size() || path[folder.size()] == '/');
}

std::string_view below(std::string_view path, std::string_view folder) {
  path.remove_prefix(folder.size());
  return path.starts_with('/') ? path.substr(1) : path;
}

std::string_view shorten(std::string_view path, std::string_view folder) {
  if (path == folder) return ".";
  return is_within(path, folder) ? below(path, folder) : path;
}

std::string absolute_path(std::string_view path, std::string_view base) {
  std::string result(path.starts_with('/') ? "/" : base);
  for (const std::string_view part : split(path, "/")) {
    if (part == "..") {
      result = std::string(parent_of(real_path_or_same(result)));  // Above a symlink's target.
    } else if (part != ".") {
      result = join_path(result, part);
    }
  }
  return result;
}

std::optional<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  if (::realpath(path.c_str(), buffer.data()) == nullptr) return std::nullopt;
  return buffer.data();
}

std::string real_path_or_same(const std::string& path) {
  return real_path(path).value_or(path);
}

std::string current_folder() {
  std::array<char, PATH_MAX> buffer;
  if (::getcwd(buffer.data(), buffer.size()) == nullptr) throw_errno("cannot find the current folder");
  return buffer.data();
}

bool exists(const std::string& path) {
  return type_of(path) != 0;
}

bool is_file(const std::string& path) {
  return type_of(path) == S_IFREG;
}

bool is_folder(const std::string& path) {
  return type_of(path) == S_IFDIR;
}

}  // namespace reloader
