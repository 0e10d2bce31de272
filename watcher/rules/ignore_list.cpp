#include "watcher/rules/ignore_list.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

std::string_view without_trailing_spaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') continue;
    if (line[at] == '\\' && at + 1 < line.size()) ++at;
    end = at + 1;
  }
  return line.substr(0, end);
}

bool applies(const IgnoreList::Rule& rule, const Candidate& candidate) {
  if ((rule.folders_only && !candidate.is_folder) || !rule.glob.matches_name(candidate.name)) return false;
  if (!rule.anchored) return true;
  return is_within(candidate.folder, rule.base) &&
         rule.glob.matches(below(join_path(candidate.folder, candidate.name), rule.base));
}

}  // namespace

void IgnoreList::add(std::string_view line, std::string base, std::string origin) {
  line = without_trailing_spaces(line);
  if (line.empty() || line.starts_with('#')) return;
  std::string_view pattern = line;
  const bool negated = pattern.starts_with('!');
  if (negated) pattern.remove_prefix(1);
  const bool folders_only = pattern.ends_with('/');
  if (folders_only) pattern.remove_suffix(1);
  if (contains(pattern, "//") || pattern.ends_with('/')) return;  // No path has an empty name.
  rules_.push_back({std::string(line), std::move(origin), std::move(base), Glob(pattern), negated,
                    folders_only, contains(pattern, "/")});
  index_.add(rules_.back().glob, rules_.size() - 1);
}

void IgnoreList::add_file(std::string_view text, const std::string& base, const std::string& path) {
  int number = 0;
  for (const std::string_view line : lines_of(text)) add(line, base, path + ':' + std::to_string(++number));
}

const IgnoreList::Rule* IgnoreList::match(const Candidate& candidate) const {
  struct {
    const Candidate& candidate;
    const Rule* last = nullptr;
  } search{candidate};
  index_.find(candidate.folder, candidate.name, [this, &search](const GlobIndex::Numbers& numbers) {
    for (std::size_t left = numbers.size(); left > 0; --left) {
      const Rule& rule = rules_[numbers[left - 1]];
      if (search.last != nullptr && search.last >= &rule) break;
      if (applies(rule, search.candidate)) search.last = &rule;
    }
  });
  return search.last;
}

bool IgnoreList::covers(std::string_view path, std::string_view top) const {
  for (bool is_folder = false; path != top && path != "/"; path = parent_of(path), is_folder = true) {
    if (const Rule* rule = match({parent_of(path), name_of(path), is_folder})) return !rule->negated;
  }
  return false;
}

bool IgnoreList::names(std::string_view path) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return !rule.negated &&
           join_path(rule.base, std::string_view(rule.text).substr(rule.text[0] == '/' ? 1 : 0)) == path;
  });
}

}  // namespace reloader
