#pragma once

#include <map>
#include <memory>
#include <string>

#include "watcher/fs/link_resolution.hpp"
#include "watcher/tree/index.hpp"

namespace reloader {

class Suspects;
class Targets;

/// A path that is followed wherever it leads, for as long as this object lives.
class Target : Immovable {
 public:
  enum class Role {
    code,         ///< An executable or library. Its absence is no change: it is being linked.
    data,         ///< Any other module.
    root,         ///< Named by `watch`: a module if it is a file, the top of a tree if a folder.
    link,         ///< A symlink inside a tree.
    folder_link,  ///< One whose name the rules let through only for a folder.
  };

  /// What is there now is first sight, not a change.
  Target(Targets& targets, Audience& audience, std::string path, Role role, int links_followed = 0,
         GitRules inherited = {});
  ~Target();

  const std::string& path() const { return path_; }
  Role role() const { return role_; }
  bool is_module() const { return role_ != Role::link && role_ != Role::folder_link; }
  /// Whether it matters what is at its end, if that is of this kind.
  bool counts(FileKind kind) const {
    return role_ == Role::folder_link ? kind == FileKind::folder : kind != FileKind::missing;
  }
  Audience& audience() const { return audience_; }
  const Resolution& resolution() const { return resolution_; }
  /// Null unless it is a root or a link that leads to a folder.
  const std::shared_ptr<const TreeTop>& tree_top() const { return tree_top_; }

  /// Gives the tree below new rules to inherit.
  void inherit(int links_followed, const GitRules& inherited);
  /// Tells the audience that this path has changed.
  void report(bool removed) const;
  /// Follows the path again, and reports if it now ends somewhere else.
  void follow();
  /// Does by stat what events would do.
  void check();

 private:
  void settle_on(Resolution resolution);
  void place_tree_top();

  Targets& targets_;
  Audience& audience_;
  std::string path_;
  Role role_;
  int links_followed_;
  GitRules inherited_;
  Resolution resolution_;
  std::shared_ptr<const TreeTop> tree_top_;
};

/// Finds targets by the real paths that they pass through, and keeps those paths' folders watched.
class Targets {
 public:
  Targets(Index& index, Suspects& suspects) : index_(index), suspects_(suspects) {}

  /// The targets that end at `real`.
  std::vector<Target*> ending_at(std::string_view real) const;
  /// Follows again each target that passes through `real`, or through anything below it.
  void follow_through(std::string_view real, bool below_too);
  /// Checks all modules and roots. Symlinks in trees, of which there can be very many, are left to the audit.
  void check();

 private:
  friend class Target;

  void pin(const std::string& real, Target* target);
  void unpin(const std::string& real, const Target* target);

  Index& index_;
  Suspects& suspects_;
  std::multimap<std::string, Target*, std::less<>> pins_;
};

}  // namespace reloader
