#include "watcher/rules/explain.hpp"

#include <fmt/format.h>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {

Explanation explain(const Selection& selection, const std::string& path, const std::string& shown_from) {
  std::string folder;  // The nearest root.
  for (const std::string& root : selection.roots()) {
    if (is_within(path, root) && root.size() > folder.size()) folder = root;
  }
  if (folder.empty()) return {false, "it lies outside the watched folders"};

  Explanation result{true,
                     folder == selection.spec().project_root ? "it is the project root" : "--watch names it"};
  GitRules git = selection.rules_above(folder, [](const std::string&) {});
  const auto names = split(below(path, folder), "/");
  for (auto name = names.begin();; ++name) {
    const Listing listing(open_folder(real_path_or_same(folder)));
    if (const std::string_view marker = selection.marker_of(folder, listing); !marker.empty()) {
      return {false, fmt::format("{} marks {}/ as {}", marker, shorten(folder, shown_from),
                                 marker == ".git" ? "another work tree" : "generated")};
    }
    if (name == names.end()) return result;

    git = selection.rules_inside(folder, listing, git);
    const std::string next = join_path(folder, *name);
    const Verdict verdict = selection.judge({folder, *name, next != path || is_folder(path)}, git);
    result = {verdict.watched, std::string(verdict.reason)};
    if (verdict.rule != nullptr) {
      result.reason =
          fmt::format("\"{}\" ({}) {} {}", verdict.rule->text, shorten(verdict.rule->origin, shown_from),
                      verdict.watched ? "takes back" : "ignores", shorten(next, shown_from));
    }
    if (!result.watched) return result;
    folder = next;
  }
}

}  // namespace reloader
