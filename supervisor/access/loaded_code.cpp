#include "supervisor/access/loaded_code.hpp"

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/elf.hpp"
#include "supervisor/shim/names.hpp"

namespace reloader {

using Role = WatchedPath::Role;

void LoadedCode::configure() {
  ignore_ = compile_patterns(settings_.trees.ignore);
  const std::set<std::string> old = std::exchange(declared_, {});
  declare();
  for (const std::set<std::string>& paths : {old, loaded_, left_over_}) {
    for (const std::string& path : paths) {
      if (!declared_.contains(path) && (old.contains(path) || ignore_.names(path))) drop(path);
    }
  }
}

void LoadedCode::on_spawn() {
  left_over_.merge(loaded_);
  loaded_.clear();
  declare();
  for (const std::string& path : std::vector(left_over_.begin(), left_over_.end())) {
    if (!exists(path)) drop(path);
  }
}

void LoadedCode::note_mapped(const procfs::CodeFile& file) {
  const std::string& path = file.path;
  if (shim::is_system_path(path, settings_.trees.project_root) || loaded_.contains(path) || !is_file(path))
    return;
  if (add_loaded(path) && file.deleted && path != executable_real_)
    subscription_.report({.path = path, .real = path, .is_module = true});
  // /proc names the file, but the loader went by a link such as libx.so.1, which a new version takes over.
  for (std::string link = path; contains(name_of(link), ".so.");) {
    link.erase(link.rfind('.'));
    if (read_link(link)) add_loaded(link);
  }
}

void LoadedCode::on_failure(const std::string& library_path, WallTime spawned) {
  const Command& command = settings_.child.command;
  const std::string& root = settings_.trees.project_root;
  const auto suspect = [&](const std::string& path, Role role) {
    if (declared_.contains(path) || loaded_.contains(path) || ignore_.names(path) ||
        !left_over_.insert(path).second)
      return;
    subscription_.watch(path, role);
    if (inspect_target(path).changed > spawned)
      subscription_.report({.path = path, .real = real_path_or_same(path), .is_module = true});
  };
  for (const std::string& path : argument_paths(command)) {
    if (!exists(path) && !extension_of(path).empty()) suspect(path, Role::data);
  }
  if (!executable_real_ || shim::is_system_path(*executable_real_, root)) return;
  for (const std::string& path : libraries_sought_by(*executable_real_, command.folder, library_path)) {
    if (!shim::is_system_path(path, root)) suspect(path, Role::code);
  }
}

bool LoadedCode::add_loaded(const std::string& path) {
  if (declared_.contains(path) || ignore_.names(path) || !loaded_.insert(path).second) return false;
  if (left_over_.erase(path) == 0) subscription_.watch(path, Role::code);
  return true;
}

void LoadedCode::drop(const std::string& path) {
  loaded_.erase(path);
  left_over_.erase(path);
  subscription_.unwatch(path);
}

void LoadedCode::declare() {
  for (const Module& module : declared_modules(settings_)) {
    if (module.role == Role::code) executable_real_ = real_path(module.path);
    loaded_.erase(module.path);
    left_over_.erase(module.path);
    if (declared_.insert(module.path).second) subscription_.watch(module.path, module.role);
  }
}

}  // namespace reloader
