#include "supervisor/access/installers.hpp"

#include <unistd.h>

#include <algorithm>
#include <span>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/file_kinds.hpp"
#include "supervisor/process/procfs.hpp"

namespace reloader {
namespace {

/// "pip" for "/venv/bin/pip3.11", and "npm" for "npm-cli.js".
std::string_view tool_of(std::string_view word) {
  const std::string_view name = name_of(word);
  return name.substr(0, name.find_first_of("-.0123456789"));
}

/// The folder that holds the manifest or node_modules; or the virtual environment.
std::string_view home_of(std::string_view path) {
  const std::string_view dependencies = dependency_folder_of(path);
  if (dependencies.empty()) return parent_of(path);
  return dependencies.ends_with("node_modules") ? parent_of(dependencies)
                                                : parent_of(parent_of(parent_of(dependencies)));
}

}  // namespace

std::optional<std::string> installer_in(const std::vector<std::string_view>& words) {
  // An interpreter and its options may come first.
  const auto is_interpreter = [](std::string_view word) {
    return word.starts_with('-') || is_one_of(tool_of(word), "node nodejs python ruby php");
  };
  const auto tool = std::ranges::find_if_not(words, is_interpreter);
  if (tool == words.end() ||
      !is_one_of(tool_of(*tool),
                 "npm pnpm yarn bun pip uv poetry pdm pipenv conda mamba micromamba bundle composer"))
    return std::nullopt;
  for (const std::string_view word : std::span(tool + 1, words.end())) {
    if (is_one_of(word, "run start test exec x dlx")) return std::nullopt;
    if (is_one_of(word,
                  "install i ci add update up upgrade uninstall remove rm un sync link dedupe prune rebuild "
                  "require"))
      return std::string(tool_of(*tool));
  }
  const bool is_bare =
      std::all_of(tool + 1, words.end(), [](std::string_view word) { return word.starts_with('-'); });
  return is_bare && is_one_of(tool_of(*tool), "yarn bundle") ? std::optional(std::string(tool_of(*tool)))
                                                             : std::nullopt;
}

std::optional<Installer> find_installer(std::string_view path, const std::string& workspace) {
  const std::string_view home = home_of(path);
  for (const pid_t pid : procfs::all_processes()) {
    const std::string line = procfs::command_line_of(pid);
    const auto name = installer_in(split(line, {"\0 ", 2}));  // npm writes its title as one word.
    if (!name) continue;
    const std::string folder = procfs::folder_of(pid);
    const bool is_related = is_within(folder, home) || is_within(folder, workspace) || contains(line, home) ||
                            (folder.size() > 1 && is_within(workspace, folder));
    if (is_related && std::ranges::count(procfs::descendants_of(::getpid()), pid) == 0)
      return Installer{pid, *name};
  }
  return std::nullopt;
}

}  // namespace reloader
