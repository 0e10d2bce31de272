#include "supervisor/access/input_rules.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/file_kinds.hpp"
#include "supervisor/shim/names.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {
namespace {

using shim::Kind;

bool is_code_to(std::string_view path, bool by_javascript) {
  return is_code(path) && (by_javascript || !is_javascript(path));
}

/// The part of `path` that says something about it: the project or a virtual environment may well lie in a
/// cache.
std::string_view telling_part(std::string_view path, const Places& places) {
  if (is_within(path, places.project_root)) return below(path, places.project_root);
  const std::string_view dependencies = dependency_folder_of(path);
  return dependencies.empty() ? path : below(path, dependencies);
}

bool lies_in_cache_or_history(std::string_view part) {
  return std::ranges::any_of(split(part, "/"), [](std::string_view name) {
    return is_one_of(name,
                     ".git .hg .svn .jj .cache .vite .vite-temp .turbo .parcel-cache .ccache "
                     ".gradle .fingerprint CMakeFiles") ||
           (name.starts_with('.') && name.ends_with("_cache")) || name.starts_with("v8-compile-cache");
  });
}

/// What build tools keep for themselves. An editor's analyser or a build by hand rewrites it.
bool is_build_state(std::string_view path) {
  return is_one_of(extension_of(path),
                   "o obj d rmeta rlib gch pch gcno gcda pyc pyo tsbuildinfo stamp changed") ||
         is_one_of(name_of(path),
                   ".ninja_log .ninja_deps .rustc_info.json .cargo-lock .eslintcache .coverage");
}

bool is_private_to_a_tool(std::string_view path, const Places& places) {
  return !is_within(path, places.workspace) && places.home.size() > 1 && is_within(path, places.home) &&
         below(path, places.home).starts_with('.') && dependency_folder_of(path).empty();
}

}  // namespace

Relevance relevance_of(const Lookup& lookup, const Places& places) {
  const std::string_view path = lookup.path;
  if (shim::is_system_path(path, places.project_root) || shim::is_runtimes_own(path) ||
      lies_in_cache_or_history(telling_part(path, places)) || is_build_state(path) ||
      looks_like_runtime_output(path))
    return Relevance::none;
  const bool is_program = lookup.kind == Kind::started || lookup.is_import ||
                          is_code_to(path, lookup.by_javascript || lookup.by_build);
  if (!is_program && (lookup.was_written || is_private_to_a_tool(path, places))) return Relevance::none;
  if (lookup.was_written && parent_of(path) == places.temporary) return Relevance::none;
  const bool is_traced = places.has_no_tree && is_within(path, places.project_root);
  if (!is_program && !lookup.by_build && !lookup.at_start && !(is_traced && lookup.kind != Kind::listed))
    return Relevance::none;

  const std::string_view dependencies = dependency_folder_of(path);
  switch (lookup.kind) {
    case Kind::looked_at: return is_program || lookup.by_build ? Relevance::input : Relevance::none;
    case Kind::listed:
      if (path == dependencies || (dependencies.empty() && path != places.temporary && path != places.home))
        return Relevance::input;
      return Relevance::after_failure;
    case Kind::missing:
      // Node tries a node_modules in each folder up to the root, and a compiler each header in each of its
      // folders.
      return is_within(path, places.workspace) && !lookup.by_build ? Relevance::input
                                                                   : Relevance::after_failure;
    default: return Relevance::input;
  }
}

bool matters_if_new(std::string_view folder, std::string_view name, bool by_javascript) {
  if (name.starts_with('.') || name == "__pycache__") return false;
  return dependency_folder_of(folder) == folder || is_code_to(name, by_javascript);
}

}  // namespace reloader
