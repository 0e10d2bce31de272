#include "supervisor/access/declared_inputs.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/elf.hpp"
#include "supervisor/access/tracer.hpp"
#include "supervisor/process/procfs.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {
namespace {

bool is_below_any(std::string_view path, std::string_view folders) {
  return std::ranges::any_of(split(folders, " "),
                             [&](std::string_view folder) { return is_within(path, folder); });
}

bool is_system_file(std::string_view path, std::string_view project_root) {
  if (project_root != "/" && is_within(path, project_root)) return false;  // Containers use /usr/src/app.
  return is_below_any(path, "/usr /lib /lib32 /lib64 /bin /sbin /nix/store /snap") &&
         !is_within(path, "/usr/local");
}

/// The paths that the arguments could be meant as, but for those that look like output.
std::vector<std::string> argument_paths(const Command& command) {
  std::vector<std::string> paths;
  std::string option;
  for (std::string word : command.arguments()) {
    std::string label = std::exchange(option, word.starts_with('-') && !contains(word, "=") ? word : "");
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      label = word.substr(0, equals);
      word.erase(0, equals + 1);
    }
    const std::string name = lowercase(label);
    const bool is_output =
        std::ranges::any_of(split("-log logfile log-file -pid pidfile pid-file", " "),
                            [&](std::string_view ending) { return name.ends_with(ending); });
    if (word.empty() || word.starts_with('-') || is_output) continue;
    std::string path = absolute_path(word, command.folder);
    if (!looks_like_runtime_output(path) &&
        !is_below_any(path, "/dev/fd /dev/stdout /dev/stderr /dev/stdin /proc /sys"))
      paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace

std::optional<std::string> executable_of(const ChildSettings& child) {
  const auto program = child.command.words.empty() ? std::nullopt : child.command.program();
  if (!program) return std::nullopt;
  if (contains(*program, "/")) return find_program(*program, child.command.folder, {});
  try {
    return find_program(*program, child.command.folder, child.environment());
  } catch (const UsageError&) {
    return std::nullopt;  // The start will say what is wrong with the env file.
  }
}

std::vector<Module> declared_modules(const ServiceSettings& settings) {
  using Role = Target::Role;
  std::vector<Module> modules;
  if (const auto executable = executable_of(settings.child))
    modules.push_back({*executable, Role::code, "it is the executable"});
  for (const std::string& path : settings.child.env_files)
    modules.push_back({path, Role::data, "--env-file names it"});
  modules.push_back({join_path(settings.trees.project_root, ".env"), Role::data, "it is the project's .env"});
  for (const std::string& path : argument_paths(settings.child.command)) {
    const bool is_known = std::ranges::count(modules, path, &Module::path) > 0;
    if (is_file(path) && !is_known) modules.push_back({path, Role::data, "an argument names it"});
  }
  const IgnoreList ignore = compile_patterns(settings.trees.ignore);
  std::erase_if(modules, [&](const Module& module) { return ignore.names(module.path); });
  return modules;
}

bool runs_prebuilt_executable(const ServiceSettings& settings) {
  const auto executable = executable_of(settings.child);
  const auto real = executable ? real_path(*executable) : std::nullopt;
  const std::string& root = settings.trees.project_root;
  if (!real || is_system_file(*real, root)) return false;
  return (is_within(*executable, root) || is_within(*real, root)) && classify_binary(*real) != Binary::none;
}

void Modules::reset() {
  ignore_ = compile_patterns(settings_.trees.ignore);
  const std::set<std::string> old = std::exchange(declared_, {});
  declare();
  for (const std::set<std::string>& paths : {old, loaded_, left_over_}) {
    for (const std::string& path : paths) {
      if (!declared_.contains(path) && (old.contains(path) || ignore_.names(path))) drop(path);
    }
  }
}

void Modules::on_spawn() {
  left_over_.merge(loaded_);
  loaded_.clear();
  declare();
  for (const std::string& path : std::vector(left_over_.begin(), left_over_.end())) {
    if (!settings_.child.trace && !exists(path)) drop(path);
  }
}

std::vector<std::string> Modules::on_failure(const std::string& library_path) {
  const Command& command = settings_.child.command;
  const std::string& root = settings_.trees.project_root;
  std::vector<std::string> added;
  const auto suspect = [&](const std::string& path, Target::Role role) {
    if (declared_.contains(path) || loaded_.contains(path) || ignore_.names(path)) return;
    if (left_over_.insert(path).second) subscription_.watch(added.emplace_back(path), role);
  };
  for (const std::string& path : argument_paths(command)) {
    if (!exists(path) && !extension_of(path).empty()) suspect(path, Target::Role::data);
  }
  if (!executable_real_ || is_system_file(*executable_real_, root)) return added;
  for (const std::string& path : libraries_sought_by(*executable_real_, command.folder, library_path)) {
    if (!is_system_file(path, root)) suspect(path, Target::Role::code);
  }
  return added;
}

bool Modules::add_loaded(const std::string& path, Target::Role role) {
  if (declared_.contains(path) || loaded_.contains(path) || ignore_.names(path)) return false;
  if (path == settings_.trees.config_file || looks_like_runtime_output(path)) return false;
  loaded_.insert(path);
  if (left_over_.erase(path) == 0) subscription_.watch(path, role);
  return true;
}

Modules::Findings Modules::discover(const std::vector<pid_t>& processes) {
  Findings findings;
  for (const pid_t pid : processes) {
    for (const auto& [path, is_executable, deleted] : procfs::code_of(pid)) {
      if (is_executable && !deleted) findings.current.insert(path);
      if (is_executable && !findings.opaque && classify_binary(path) == Binary::opaque)
        findings.opaque = path;
      if (is_system_file(path, settings_.trees.project_root) || path == Tracer::shim() || !is_file(path))
        continue;
      if (add_loaded(path, Target::Role::code) && deleted && path != executable_real_)
        findings.replaced.push_back(path);
      // /proc names the file, but the loader went by a link such as libx.so.1, which a new version takes
      // over.
      for (std::string link = path; contains(name_of(link), ".so.");) {
        link.erase(link.rfind('.'));
        if (!loaded_.contains(link) && read_link(link)) add_loaded(link, Target::Role::code);
      }
    }
  }
  return findings;
}

void Modules::drop(const std::string& path) {
  loaded_.erase(path);
  left_over_.erase(path);
  subscription_.unwatch(path);
}

void Modules::declare() {
  for (const Module& module : declared_modules(settings_)) {
    if (module.role == Target::Role::code) executable_real_ = real_path(module.path);
    loaded_.erase(module.path);
    left_over_.erase(module.path);
    if (declared_.insert(module.path).second) subscription_.watch(module.path, module.role);
  }
}

}  // namespace reloader
