#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "watcher/fs/listing.hpp"
#include "watcher/tree/folder.hpp"
#include "watcher/tree/watched_path.hpp"

namespace reloader {

/// The symlinks inside trees. Each is a target of every audience that sees it.
class Links {
 public:
  explicit Links(Targets& targets) : targets_(targets) {}

  /// Brings one name up to date, so that an event costs the same however many links lie beside it.
  /// What new rules have uncovered is no change.
  void update(const Folder& folder, const std::string& name, bool is_link, bool rules_changed = false);
  /// Gives up the folder's links that are not in `listing`.
  void drop_missing(const Folder& folder, const Listing& listing);
  bool has(const Folder& folder, std::string_view name) const;
  /// Whether the symlink of this name should be followed, and is not yet.
  bool is_new(const Folder& folder, std::string_view name) const;

  /// Does by stat what events would do.
  void check(const Folder& folder);
  void forget(const Audience& audience);
  /// The paths of an audience's links that lead to files.
  std::vector<std::string> files_of(const Audience& audience) const;

 private:
  using Followers = std::vector<std::unique_ptr<Target>>;
  using ByName = std::map<std::string, Followers, std::less<>>;

  Followers follow(const Folder& folder, const std::string& name, Followers& known, bool rules_changed);

  Targets& targets_;
  std::map<std::string, ByName, std::less<>> by_folder_;
};

}  // namespace reloader
