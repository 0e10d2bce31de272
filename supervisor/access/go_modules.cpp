#include "supervisor/access/go_modules.hpp"

#include <glob.h>

#include <algorithm>
#include <deque>
#include <span>
#include <utility>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "watcher/fs/link_resolution.hpp"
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

std::vector<std::string> GoEmbeds::of(const std::string& source) {
  auto& [stamp, patterns] = patterns_[source];
  if (const Stamp now = inspect_target(source).stamp; std::exchange(stamp, now) != now) {
    patterns.clear();
    const std::string text = read_file(source, kLargestManifest).value_or("");
    for (const std::string_view line : lines_of(text)) {
      if (!trim(line).starts_with("//go:embed ")) continue;
      for (const std::string_view word : split(trim(line).substr(10), " \t\"`"))
        patterns.push_back(join_path(parent_of(source), word.substr(word.starts_with("all:") ? 4 : 0)));
    }
  }
  std::vector<std::string> files;
  std::deque<std::string> ahead(patterns.begin(), patterns.end());
  for (; !ahead.empty() && files.size() < kMostNamesSearched; ahead.pop_front()) {
    glob_t found{};
    ::glob(ahead.front().c_str(), 0, nullptr, &found);
    for (const std::string path : std::span(found.gl_pathv, found.gl_pathc)) {
      if (inspect(path).kind == FileKind::folder) ahead.push_back(path + "/*");
      if (is_file(path)) files.push_back(path);
    }
    ::globfree(&found);
  }
  return files;
}

}  // namespace reloader
