#include "watcher/rules/git_rules.hpp"

#include "loop/base/fd.hpp"
#include "loop/base/path.hpp"
#include "loop/base/subprocess.hpp"
#include "loop/base/text.hpp"
#include "watcher/fs/stamp.hpp"

namespace reloader {
namespace {

constexpr std::size_t kLargestRuleFile = std::size_t{100} << 20;  // Git's own limit.

std::string global_excludes_file(const std::string& top) {
  // Only git knows how its configuration files include each other.
  const std::string configured(
      trim(output_of({"git", "-C", top, "config", "--path", "core.excludesFile"}).value_or("")));
  if (!configured.empty()) return absolute_path(configured, top);
  const std::string config_home =
      environment_value("XDG_CONFIG_HOME").value_or(environment_value("HOME").value_or("") + "/.config");
  return absolute_path(config_home + "/git/ignore", top);
}

}  // namespace

struct GitRules::File {
  IgnoreList rules;
  std::string path;
  bool is_global;
  std::uint64_t fingerprint;  ///< Of this file and all further ones.
  std::shared_ptr<const File> further;
};

GitRules GitRules::above(const std::string& folder, const std::string& project_root,
                         const SourceHandler& on_source) {
  GitRules rules;
  std::string current = is_within(folder, project_root) ? project_root : folder;
  if (const auto tree = find_work_tree(folder)) {
    current = tree->top;
    const std::string global = global_excludes_file(current);
    const std::string local = tree->common_folder + "/info/exclude";
    for (const std::string& source : {global, local, tree->git_folder + "/index"}) on_source(source);
    rules = rules.with_file(global, current, true).with_file(local, current);
    rules.tracked_ = std::make_shared<const TrackedFiles>(current);
  }
  for (const std::string_view name : split(below(folder, current), "/")) {
    on_source(join_path(current, ".gitignore"));
    rules = rules.with_gitignore(current);
    const IgnoreList::Rule* rule = rules.match_pattern({current, name, true});
    current = join_path(current, name);
    // A repository that ignores the whole project, as one for dotfiles does, has no say inside it.
    if (rule != nullptr && !rule->negated && is_within(project_root, current)) rules = {};
  }
  return rules;
}

GitRules GitRules::with_gitignore(const std::string& folder) const {
  const std::string path = join_path(folder, ".gitignore");
  return inspect(path).kind == FileKind::file ? with_file(path, folder) : *this;
}

GitRules GitRules::with_repository(const std::string& folder) const {
  GitRules rules;
  for (const File* file = nearest_.get(); file != nullptr; file = file->further.get()) {
    if (file->is_global) rules = rules.with_file(file->path, folder, true);
  }
  const auto tree = work_tree_at(folder);
  if (!tree) return *this;
  const bool is_same_repository = tracked_ && tracked_->top() == folder;
  rules.tracked_ = is_same_repository ? tracked_ : std::make_shared<const TrackedFiles>(folder);
  return rules.with_file(tree->common_folder + "/info/exclude", folder);
}

GitRules GitRules::entering(const std::string& folder) const {
  GitRules rules = *this;
  if (!tracked_ || ignored_by_ != nullptr) return rules;
  const IgnoreList::Rule* rule = match_pattern({parent_of(folder), name_of(folder), true});
  if (rule != nullptr && !rule->negated && tracked_->has(folder)) rules.ignored_by_ = rule;
  return rules;
}

const IgnoreList::Rule* GitRules::match(const Candidate& candidate) const {
  const IgnoreList::Rule* rule = ignored_by_ != nullptr ? ignored_by_ : match_pattern(candidate);
  const bool ignores = rule != nullptr && !rule->negated;
  return ignores && tracked_ && tracked_->has(join_path(candidate.folder, candidate.name)) ? nullptr : rule;
}

const IgnoreList::Rule* GitRules::match_pattern(const Candidate& candidate) const {
  for (const File* file = nearest_.get(); file != nullptr; file = file->further.get()) {
    if (const IgnoreList::Rule* rule = file->rules.match(candidate)) return rule;
  }
  return nullptr;
}

GitRules GitRules::with_file(const std::string& path, const std::string& base, bool is_global) const {
  const auto text = is_file(path) ? read_file(path, kLargestRuleFile) : std::nullopt;
  if (!text) return *this;
  File file{
      {}, path, is_global, hash_text(*text, hash_text(base, nearest_ ? nearest_->fingerprint : 0)), nearest_};
  file.rules.add_file(*text, base, path);
  GitRules rules = *this;
  rules.nearest_ = std::make_shared<const File>(std::move(file));
  return rules;
}

std::uint64_t GitRules::fingerprint() const {
  // With no rule to overrule, what is tracked makes no difference.
  return nearest_ ? nearest_->fingerprint + (tracked_ ? tracked_->fingerprint() : 0) +
                        (ignored_by_ != nullptr ? 1 : 0)
                  : 0;
}

}  // namespace reloader
