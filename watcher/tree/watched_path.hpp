#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "watcher/fs/content_cache.hpp"
#include "watcher/fs/link_resolution.hpp"
#include "watcher/tree/index.hpp"
#include "watcher/tree/pending_files.hpp"

namespace reloader {

class WatchedPaths;

/// What someone cares about in one folder, apart from any tree. This costs little for each file, since the
/// way to them is followed once for all.
struct NamesInFolder {
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Names = std::unordered_set<std::string, Hash, std::equal_to<>>;

  Names files;
  Names sought;  ///< Not there. The arrival of anything by such a name is reported once.
  /// If set, each name that it accepts and that is not `present` is sought too.
  std::function<bool(std::string_view)> accepts_new;
  Names present;

  bool seeks(std::string_view name) const {
    return sought.contains(name) || (accepts_new && !present.contains(name) && accepts_new(name));
  }
  void note_arrival(const std::string& name);
};

/// A path that is followed wherever it leads, for as long as this object lives.
class WatchedPath : Immovable {
 public:
  enum class Role {
    code,         ///< An executable or library. Its absence is no change: it is being linked.
    data,         ///< Any other module.
    root,         ///< Named by `watch`: a module if it is a file, the top of a tree if a folder.
    link,         ///< A symlink inside a tree.
    folder_link,  ///< One whose name the rules let through only for a folder.
    holder,       ///< A folder, for the sake of its names().
  };

  /// What is there now is first sight, not a change.
  WatchedPath(WatchedPaths& paths, Audience& audience, std::string path, Role role, int links_followed = 0,
              GitRules inherited = {});
  ~WatchedPath();

  const std::string& path() const { return path_; }
  Role role() const { return role_; }
  bool is_module() const { return role_ == Role::code || role_ == Role::data || role_ == Role::root; }
  /// Whether it matters what is at its end, if that is of this kind.
  bool counts(FileKind kind) const;
  Audience& audience() const { return audience_; }
  const Resolution& resolution() const { return resolution_; }
  /// Null unless it is a root or a link that leads to a folder.
  const std::shared_ptr<const TreeTop>& tree_top() const { return tree_top_; }
  /// Only of a holder.
  NamesInFolder& names() const { return *names_; }

  /// Gives the tree below new rules to inherit.
  void inherit(int links_followed, const GitRules& inherited);
  /// Tells the audience that this path has changed.
  void report(bool removed) const;
  /// Follows the path again, and reports if it now ends somewhere else.
  void follow();
  /// As follow(), but only if one stat cannot show that to be needless.
  void follow_if_in_doubt();

 private:
  std::vector<std::string> places_of(const Resolution& resolution) const;
  void settle_on(Resolution resolution);
  void place_tree_top();
  void look_at_names(bool moved);

  WatchedPaths& paths_;
  Audience& audience_;
  std::string path_;
  Role role_;
  int links_followed_;
  GitRules inherited_;
  Resolution resolution_;
  std::shared_ptr<const TreeTop> tree_top_;
  std::unique_ptr<NamesInFolder> names_;
};

/// Finds watched paths by the real paths that they pass through, and keeps those paths' folders watched.
class WatchedPaths {
 public:
  WatchedPaths(Index& index, PendingFiles& pending, ContentCache& contents)
      : index_(index), pending_(pending), contents_(contents) {}

  /// Those that end at `real`, but for holders.
  std::vector<WatchedPath*> ending_at(std::string_view real) const;
  std::vector<WatchedPath*> holders_of(const Folder& folder) const;
  /// Symlinks in trees and holders, of which there can be very many, are not among these.
  const std::set<WatchedPath*>& modules() const { return modules_; }

  /// Whether anyone watches a file of this name.
  bool is_wanted(const Folder& folder, std::string_view name) const;
  /// Whether anyone waits for something of this name.
  bool is_sought(const Folder& folder, std::string_view name) const;

  /// Follows again each path that passes through `real`, or through anything below it.
  void follow_through(std::string_view real, bool below_too);
  /// Remembers a file as `info` shows it, unless it is known already.
  void take_first_sight(const std::string& real, const FileInfo& info, bool with_content = true);
  /// Forgets the file if nobody wants it any more.
  void release(const std::string& real);

 private:
  friend class WatchedPath;

  void pin(const std::string& real, WatchedPath* path);
  void unpin(const std::string& real, WatchedPath* path);

  Index& index_;
  PendingFiles& pending_;
  ContentCache& contents_;
  std::map<std::string, std::unordered_multiset<WatchedPath*>, std::less<>> pins_;
  std::set<WatchedPath*> modules_;
};

}  // namespace reloader
