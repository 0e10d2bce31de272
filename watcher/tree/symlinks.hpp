#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "watcher/fs/listing.hpp"
#include "watcher/tree/folder.hpp"
#include "watcher/tree/watched_path.hpp"

namespace reloader {

/// The symlinks inside trees. Each is a watched path of every audience that sees it.
class Symlinks {
 public:
  explicit Symlinks(WatchedPaths& paths) : paths_(paths) {}

  /// Brings one name up to date, so that an event costs the same however many links lie beside it.
  /// What new rules have uncovered is no change.
  void update(const Folder& folder, const std::string& name, bool is_link, bool rules_changed = false);
  /// Gives up the folder's links that are not in `listing`.
  void drop_missing(const Folder& folder, const Listing& listing);
  bool has(const Folder& folder, std::string_view name) const;
  /// Whether the symlink of this name should be followed, and is not yet.
  bool is_new(const Folder& folder, std::string_view name) const;

  /// Follows the folder's links again, from the one called `from` and until `is_due`. Returns the name to go
  /// on from; nothing if that was all.
  std::optional<std::string> check(const Folder& folder, std::string_view from,
                                   const std::function<bool()>& is_due);
  void forget(const Audience& audience);
  /// The paths of an audience's links that lead to files.
  std::vector<std::string> files_of(const Audience& audience) const;

 private:
  using Followers = std::vector<std::unique_ptr<WatchedPath>>;
  using ByName = std::map<std::string, Followers, std::less<>>;

  Followers follow(const Folder& folder, const std::string& name, Followers& known, bool rules_changed);

  WatchedPaths& paths_;
  std::map<std::string, ByName, std::less<>> by_folder_;
};

}  // namespace reloader
