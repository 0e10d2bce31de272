#include "watcher/rules/selection.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {

namespace {

/// "!kept.log" is meant to take back what the built-in list ignores. "!*/" or "!src/**" in an allow-list is
/// not.
bool takes_back_builtin(const IgnoreList::Rule& rule, bool is_folder) {
  std::string_view pattern = std::string_view(rule.text).substr(1);
  if (pattern.ends_with('/')) pattern.remove_suffix(1);
  return name_of(pattern) != ".git" && match_builtin({"/", name_of(pattern), is_folder}) != nullptr;
}

}  // namespace

IgnoreList compile_patterns(const std::vector<UserPattern>& patterns) {
  IgnoreList list;
  for (const UserPattern& pattern : patterns) {
    const bool negated = pattern.text.starts_with('!');
    std::string_view text = std::string_view(pattern.text).substr(negated ? 1 : 0);
    std::string_view base = pattern.base;
    if (base != "/" && is_within(text, base)) text.remove_prefix(base.size());
    if (text.starts_with("./")) text.remove_prefix(1);
    for (; text.starts_with("../") || text.starts_with("/../"); text.remove_prefix(text.find("..") + 2)) {
      base = parent_of(base);
    }
    list.add((negated ? "!" : "") + std::string(text), std::string(base), pattern.origin);
  }
  return list;
}

std::string fixed_part_of(const std::string& watched) {
  // A folder that is really called "[id]" is no glob.
  std::string fixed = watched;
  for (std::string part = watched; part != "/" && !exists(part); part = std::string(parent_of(part))) {
    if (Glob::has_wildcards(name_of(part))) fixed = parent_of(part);
  }
  return fixed;
}

Selection::Selection(WatchSpec spec) : spec_(std::move(spec)), ignore_(compile_patterns(spec_.ignore)) {
  for (const std::string& watched : spec_.watch) {
    const std::string root = fixed_part_of(watched);
    if (std::ranges::count(roots_, root) == 0) roots_.push_back(root);
    if (root == watched) {
      plain_roots_.push_back(root);
    } else {
      const bool names_files = name_of(watched).find_first_not_of('*') != std::string_view::npos;
      globs_.push_back({root, Glob(below(watched, root)), names_files});
    }
  }
}

Verdict Selection::judge(const Candidate& candidate, const GitRules& git) const {
  const Reach where = reach(candidate);
  if (where == Reach::outside) return {false, "no watched path or glob covers it"};
  if (candidate.name == name_of(spec_.config_file) && candidate.folder == parent_of(spec_.config_file)) {
    return {false, "it is the configuration, whose edits are applied instead"};
  }
  const IgnoreList::Rule* rule = ignore_.match(candidate);
  const bool is_users = rule != nullptr;
  if (!is_users && where != Reach::named) rule = git.match(candidate);
  if (rule == nullptr || (rule->negated && (!is_users || candidate.name == ".git") &&
                          !takes_back_builtin(*rule, candidate.is_folder))) {
    if (const IgnoreList::Rule* builtin = match_builtin(candidate)) rule = builtin;
  }
  if (rule != nullptr && !rule->negated) return {false, {}, rule};
  if (where == Reach::named) return {true, "a watched glob names it"};
  if (!candidate.is_folder && !has_wanted_extension(candidate.name))
    return {false, "--ext does not list its extension"};
  return {true, "it lies in a watched folder and no rule ignores it", rule};
}

std::string_view Selection::marker_of(const std::string& folder, const Listing& listing) const {
  const std::string_view marker = find_marker(folder, listing);
  if (marker.empty() || std::ranges::count(roots_, folder) > 0) return {};
  return ignore_.match({parent_of(folder), name_of(folder), true}) == nullptr ? marker : std::string_view();
}

GitRules Selection::rules_above(const std::string& root, const SourceHandler& on_source) const {
  return spec_.use_gitignore ? GitRules::above(root, spec_.project_root, on_source) : GitRules();
}

GitRules Selection::rules_inside(const std::string& folder, const Listing& listing,
                                 GitRules inherited) const {
  if (!spec_.use_gitignore) return inherited;
  if (std::ranges::count(roots_, folder) == 0) inherited = inherited.entering(folder);
  if (listing.has(".git")) inherited = inherited.with_repository(folder);
  return listing.has(".gitignore") ? inherited.with_gitignore(folder) : inherited;
}

Selection::Reach Selection::reach(const Candidate& candidate) const {
  if (globs_.empty()) return Reach::inside;  // Walks only visit their roots.
  const std::string path = join_path(candidate.folder, candidate.name);
  bool inside =
      std::ranges::any_of(plain_roots_, [&](const std::string& root) { return is_within(path, root); });
  for (const auto& [base, glob, names_files] : globs_) {
    if (!is_within(path, base)) continue;
    const std::string_view rest = below(path, base);
    if (names_files && !candidate.is_folder && glob.matches(rest)) return Reach::named;
    inside = inside || glob.covers(rest) || (candidate.is_folder && glob.reaches_into(rest));
  }
  return inside ? Reach::inside : Reach::outside;
}

bool Selection::has_wanted_extension(std::string_view name) const {
  return spec_.extensions.empty() || std::ranges::any_of(spec_.extensions, [&](const std::string& extension) {
           return name.size() > extension.size() && name.ends_with(extension) &&
                  name[name.size() - extension.size() - 1] == '.';
         });
}

}  // namespace reloader
