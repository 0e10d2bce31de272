#include "watcher/rules/git_rules.hpp"

#include <climits>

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

std::optional<WorkTree> work_tree_at(const std::string& top) {
  std::string git_folder = join_path(top, ".git");
  if (!exists(git_folder)) return std::nullopt;
  constexpr std::string_view pointer = "gitdir:";
  if (const std::string text = is_file(git_folder) ? read_file(git_folder, PATH_MAX).value_or("") : "";
      text.starts_with(pointer)) {
    git_folder = absolute_path(trim(std::string_view(text).substr(pointer.size())), top);
  }
  const std::string common = read_file(git_folder + "/commondir", PATH_MAX).value_or(".");
  return WorkTree{top, git_folder, absolute_path(trim(common), git_folder)};
}

}  // namespace

struct GitRules::File {
  IgnoreList rules;
  std::string path;
  bool is_global;
  std::uint64_t fingerprint;  ///< Of this file and all further ones.
  std::shared_ptr<const File> further;
};

std::optional<WorkTree> find_work_tree(std::string_view folder) {
  for (;; folder = parent_of(folder)) {
    if (auto tree = work_tree_at(std::string(folder)); tree || folder == "/") return tree;
  }
}

GitRules GitRules::above(const std::string& folder, const std::string& project_root,
                         std::vector<std::string>& sources) {
  GitRules rules;
  std::string current = is_within(folder, project_root) ? project_root : folder;
  if (const auto tree = find_work_tree(folder)) {
    current = tree->top;
    rules = rules.with_file(sources.emplace_back(global_excludes_file(current)), current, true);
    rules = rules.with_file(sources.emplace_back(tree->common_folder + "/info/exclude"), current);
  }
  for (const std::string_view name : split(below(folder, current), "/")) {
    sources.push_back(join_path(current, ".gitignore"));
    rules = rules.with_gitignore(current);
    const IgnoreList::Rule* rule = rules.match({current, name, true});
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
  return tree ? rules.with_file(tree->common_folder + "/info/exclude", folder) : *this;
}

const IgnoreList::Rule* GitRules::match(const Candidate& candidate) const {
  for (const File* file = nearest_.get(); file != nullptr; file = file->further.get()) {
    if (const IgnoreList::Rule* rule = file->rules.match(candidate)) return rule;
  }
  return nullptr;
}

GitRules GitRules::with_file(const std::string& path, const std::string& base, bool is_global) const {
  const auto text = is_file(path) ? read_file(path, kLargestRuleFile) : std::nullopt;
  if (!text) return *this;
  File file{{}, path, is_global, hash_text(*text, hash_text(base, fingerprint())), nearest_};
  file.rules.add_file(*text, base, path);
  GitRules rules;
  rules.nearest_ = std::make_shared<const File>(std::move(file));
  return rules;
}

std::uint64_t GitRules::fingerprint() const {
  return nearest_ ? nearest_->fingerprint : 0;
}

}  // namespace reloader
