#include "supervisor/access/declared_inputs.hpp"

#include <unistd.h>

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/elf.hpp"
#include "supervisor/shim/names.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {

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
        !shim::any_word("/dev/fd /dev/stdout /dev/stderr /dev/stdin /proc /sys",
                        [&](std::string_view folder) { return is_within(path, folder); }))
      paths.push_back(std::move(path));
  }
  return paths;
}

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
  using Role = WatchedPath::Role;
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
  if (!real || shim::is_system_path(*real, root)) return false;
  return (is_within(*executable, root) || is_within(*real, root)) && classify_binary(*real) != Binary::none;
}

std::optional<std::string> find_obstacle(const ChildSettings& child) {
  try {
    if (!child.env_files.empty()) child.environment();
  } catch (const UsageError& error) {
    return error.what();
  }
  const auto executable = executable_of(child);
  if (!executable || ::access(executable->c_str(), X_OK) == 0) return std::nullopt;
  const int error = errno;
  const std::string program = *child.command.program();
  return error == ENOENT ? program + " is missing" : explain_exec_error(program, *executable, error);
}

}  // namespace reloader
