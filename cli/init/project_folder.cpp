#include "cli/init/project_folder.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "supervisor/process/environment.hpp"
#include "watcher/fs/listing.hpp"

namespace reloader {

bool ProjectFolder::has(const std::string& name) const {
  return is_file(join_path(path_, name));
}

std::string ProjectFolder::read(const std::string& name) const {
  return has(name) ? read_settings_file(join_path(path_, name)) : "";
}

std::optional<std::string> ProjectFolder::first_of(const Words& names) const {
  const auto found = std::ranges::find_if(names, [this](const std::string& name) { return has(name); });
  return found == names.end() ? std::nullopt : std::optional(*found);
}

Words ProjectFolder::expand(const std::string& pattern) const {
  if (!pattern.ends_with('*')) return {pattern};
  const std::string parent = pattern.substr(0, pattern.rfind('/') + 1);
  const Listing listing(open_folder(join_path(path_, parent)));
  Words folders;
  for (const auto& [name, kind] : listing.items()) {
    if (kind == FileKind::folder) folders.push_back(parent + name);
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace reloader
