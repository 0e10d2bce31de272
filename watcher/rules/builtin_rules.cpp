#include "watcher/rules/builtin_rules.hpp"

#include <algorithm>
#include <array>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "watcher/rules/work_tree.hpp"

namespace reloader {
namespace {

struct Group {
  std::string_view what;
  std::string_view patterns;
};

constexpr Group kRuntimeOutput{"logs, pid files and databases",
                               "*.log *.log.[0-9]* nohup.out *.pid *.db *.sqlite *.sqlite3 *.db-* *.sqlite-* "
                               "*.sqlite3-* *.rdb *.aof"};

IgnoreList list_of(std::initializer_list<Group> groups) {
  IgnoreList list;
  for (const Group& group : groups) {
    for (const std::string_view pattern : split(group.patterns, " ")) {
      list.add(pattern, "/", "built-in list of " + std::string(group.what));
    }
  }
  return list;
}

constexpr std::array<std::string_view, 6> kMarkers{"pyvenv.cfg", "conda-meta",   "CMakeCache.txt",
                                                   "CMakeFiles", "CACHEDIR.TAG", ".rustc_info.json"};

}  // namespace

const IgnoreList::Rule* match_builtin(const Candidate& candidate) {
  static const IgnoreList folders = list_of({
      {"version-control folders", ".git .hg .svn .jj .bzr"},
      {"editor droppings", ".idea .vscode .cache"},
      {"generated folders", "node_modules __pycache__ CMakeFiles .nyc_output .hypothesis"},
      {"sync tools' files", ".stfolder .stversions .~tmp~ .rsync-partial .dropbox.cache .sync .unison.*"},
  });
  static const IgnoreList files = list_of({
      {"version-control folders", ".git"},
      {"editor droppings",
       "*~ .*.sw[a-px] 4913 .#* \\#*# *___jb_tmp___ *___jb_old___ *.kate-swp *.crswap .goutputstream-* "
       ".DS_Store .nfs[0-9a-f]* .fuse_hidden* .gdb_history"},
      {"merge droppings", "*.orig *.rej *_BACKUP_[0-9]* *_BASE_[0-9]* *_LOCAL_[0-9]* *_REMOTE_[0-9]*"},
      {"object files", "*.o *.a *.gch *.gcda *.gcno *.pyc *.pyo .ninja_log .ninja_deps"},
      {"sync tools' files",
       ".syncthing.*.tmp ~syncthing~* *.sync-conflict-* .unison.* .mutagen-temporary-* .dropbox "
       ".dropbox.attr .sync_*.db* .*.~[0-9a-f]* *.!sync *.partial *.crdownload ._* .~lock.*#"},
      {"test droppings", ".coverage .coverage.* .eslintcache"},
      {"core dumps", "core core.[0-9] core.[0-9]*[0-9] vgcore.*"},
      kRuntimeOutput,
  });
  return (candidate.is_folder ? folders : files).match(candidate);
}

bool looks_like_runtime_output(std::string_view path) {
  static const IgnoreList list = list_of({kRuntimeOutput});
  return list.match({parent_of(path), name_of(path)}) != nullptr;
}

bool is_marker_name(std::string_view name) {
  return name == "CMakeLists.txt" || std::ranges::count(kMarkers, name) > 0;
}

std::string_view find_marker(const std::string& folder, const Listing& listing) {
  for (const std::string_view marker : kMarkers) {
    const bool in_source_build = marker.starts_with("CMake") && listing.has("CMakeLists.txt");
    if (listing.has(marker) && !in_source_build) return marker;
  }
  // A submodule has such a file too, but a repository of its own.
  const auto tree = listing.kind_of(".git") == FileKind::file ? work_tree_at(folder) : std::nullopt;
  const bool is_linked = tree && name_of(parent_of(tree->git_folder)) == "worktrees" &&
                         !is_folder(tree->git_folder + "/objects");
  return is_linked ? ".git" : "";
}

}  // namespace reloader
