#include "supervisor/access/go_modules.hpp"

#include <algorithm>
#include <deque>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {
namespace {

constexpr std::size_t kLargestManifest = std::size_t{1} << 20;
constexpr std::size_t kMostNamesSearched = 30'000;

std::optional<std::string> find_upward(std::string_view folder, std::string_view name) {
  for (;; folder = parent_of(folder)) {
    if (std::string path = join_path(folder, name); is_file(path)) return path;
    if (folder == "/") return std::nullopt;
  }
}

}  // namespace

std::vector<std::string> local_modules_in(std::string_view text) {
  std::vector<std::string> folders;
  for (std::string_view line : lines_of(text)) {
    line = trim(line.substr(0, line.find("//")));
    if (const std::size_t arrow = line.find("=>"); arrow != std::string_view::npos)
      line.remove_prefix(arrow + 2);
    if (line.starts_with("use ") || line.starts_with("use\t")) line.remove_prefix(3);
    line = trim(line);
    if (line.size() > 2 && (line.starts_with('"') || line.starts_with('`')))
      line = line.substr(1, line.size() - 2);
    // No module's name starts like a path.
    if (line.starts_with('.') || line.starts_with('/')) folders.emplace_back(line);
  }
  return folders;
}

GoProject find_go_project(const std::string& folder) {
  GoProject project;
  for (const char* name : {"go.mod", "go.work"}) {
    if (const auto manifest = find_upward(folder, name)) project.manifests.push_back(*manifest);
  }
  // The modules of a workspace have replacements of their own.
  for (std::size_t at = 0; at < project.manifests.size(); ++at) {
    const std::string manifest = project.manifests[at];
    std::vector<std::string> named = local_modules_in(read_file(manifest, kLargestManifest).value_or(""));
    if (manifest.ends_with(".mod")) named.emplace_back(".");
    for (const std::string& each : named) {
      const std::string module = absolute_path(each, parent_of(manifest));
      if (std::ranges::count(project.modules, module) > 0) continue;
      project.modules.push_back(module);
      if (manifest.ends_with(".work")) project.manifests.push_back(join_path(module, "go.mod"));
    }
  }
  return project;
}

std::vector<std::string> go_sources_below(const std::string& folder) {
  std::vector<std::string> sources;
  std::size_t searched = 0;
  for (std::deque<std::string> ahead{folder}; !ahead.empty() && searched < kMostNamesSearched;
       ahead.pop_front()) {
    const std::string& here = ahead.front();
    const Listing listing(open_folder(here));
    searched += listing.items().size();
    if (here != folder && !find_marker(here, listing).empty()) continue;
    for (const auto& [name, kind] : listing.items()) {
      if (name.starts_with('.') || name.starts_with('_')) continue;  // As Go does.
      if (kind == FileKind::file && name.ends_with(".go")) sources.push_back(join_path(here, name));
      if (kind == FileKind::folder && match_builtin({here, name, true}) == nullptr)
        ahead.push_back(join_path(here, name));
    }
  }
  return sources;
}

}  // namespace reloader
