#include "watcher/rules/work_tree.hpp"

#include <algorithm>
#include <climits>

#include "loop/base/fd.hpp"
#include "loop/base/path.hpp"
#include "loop/base/subprocess.hpp"
#include "loop/base/text.hpp"
#include "watcher/fs/stamp.hpp"

namespace reloader {
namespace {

std::string_view folder_part(std::string_view relative) {
  return relative.substr(0, relative.rfind('/') + 1);
}

std::uint64_t digest_of_kind(std::string_view relative) {
  return hash_text(extension_of(relative), hash_text(folder_part(relative)));
}

}  // namespace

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

std::optional<WorkTree> find_work_tree(std::string_view folder) {
  for (;; folder = parent_of(folder)) {
    if (auto tree = work_tree_at(std::string(folder)); tree || folder == "/") return tree;
  }
}

bool TrackedFiles::has(std::string_view path) const {
  return is_within(path, top_) && std::ranges::binary_search(digests(), hash_text(below(path, top_)));
}

bool TrackedFiles::has_sibling_of(std::string_view path) const {
  return is_within(path, top_) && std::ranges::binary_search(digests(), digest_of_kind(below(path, top_)));
}

std::uint64_t TrackedFiles::fingerprint() const {
  digests();
  return fingerprint_;
}

const std::vector<std::uint64_t>& TrackedFiles::digests() const {
  if (digests_) return *digests_;
  const std::string listed =
      output_of({"git", "-C", top_, "-c", "core.fsmonitor=false", "ls-files", "-z"}).value_or("");
  fingerprint_ = hash_text(listed);
  std::vector<std::uint64_t>& digests = digests_.emplace();
  std::string_view last;
  for (const std::string_view path : split(listed, {"\0", 1})) {
    digests.push_back(hash_text(path));
    const bool is_new_folder = folder_part(path) != folder_part(last);
    if (is_new_folder || extension_of(path) != extension_of(last) || last.empty())
      digests.push_back(digest_of_kind(path));
    for (std::size_t end = path.find('/'); is_new_folder && end != std::string_view::npos;
         end = path.find('/', end + 1))
      digests.push_back(hash_text(path.substr(0, end)));
    last = path;
  }
  std::ranges::sort(digests);
  digests.erase(std::unique(digests.begin(), digests.end()), digests.end());
  digests.shrink_to_fit();
  return digests;
}

}  // namespace reloader
