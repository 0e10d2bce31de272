#include "watcher/tree/symlinks.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {
namespace {

/// What the symlink of this name is to a view; nothing if the view does not follow it.
std::optional<WatchedPath::Role> role_in(const View& view, const Folder& folder, std::string_view name) {
  // The limit also lets a ring of linked folders die out once nothing else leads to it.
  if (view.top->links_followed >= kMostLinks) return std::nullopt;
  const std::string real = join_path(folder.path, name);
  const bool as_file = folder.shows(view, name);
  const bool as_folder = folder.shows(view, name, true);
  if (as_file && (as_folder || !is_folder(real))) return WatchedPath::Role::link;
  if (as_folder && (is_folder(real) || !exists(real))) return WatchedPath::Role::folder_link;
  return std::nullopt;
}

}  // namespace

void Symlinks::update(const Folder& folder, const std::string& name, bool is_link, bool rules_changed) {
  ByName& links = by_folder_[folder.path];
  Followers& followers = links[name];
  for (const auto& old : followers) {
    if (is_link) {
      old->follow();
    } else if (old->counts(old->resolution().kind)) {
      old->report(true);
    }
  }
  followers = is_link ? follow(folder, name, followers, rules_changed) : Followers();
  if (followers.empty()) links.erase(name);
  if (links.empty()) by_folder_.erase(folder.path);
}

void Symlinks::drop_missing(const Folder& folder, const Listing& listing) {
  const auto known = by_folder_.find(folder.path);
  if (known == by_folder_.end()) return;
  std::vector<std::string> gone;
  for (const auto& [name, followers] : known->second) {
    if (listing.kind_of(name) != FileKind::link) gone.push_back(name);
  }
  for (const std::string& name : gone) update(folder, name, false);
}

bool Symlinks::has(const Folder& folder, std::string_view name) const {
  const auto links = by_folder_.find(folder.path);
  return links != by_folder_.end() && links->second.contains(name);
}

bool Symlinks::is_new(const Folder& folder, std::string_view name) const {
  return !has(folder, name) && std::ranges::any_of(folder.views(), [&](const View& view) {
    return role_in(view, folder, name).has_value();
  });
}

std::optional<std::string> Symlinks::check(const Folder& folder, std::string_view from,
                                           const std::function<bool()>& is_due) {
  const auto links = by_folder_.find(folder.path);
  if (links == by_folder_.end()) return std::nullopt;
  for (auto next = links->second.lower_bound(from); next != links->second.end();) {
    for (const auto& link : next->second) link->follow();
    if (++next != links->second.end() && is_due()) return next->first;
  }
  return std::nullopt;
}

void Symlinks::forget(const Audience& audience) {
  for (auto& [folder, links] : by_folder_) {
    for (auto& [name, followers] : links) {
      std::erase_if(followers, [&](const auto& link) { return &link->audience() == &audience; });
    }
  }
}

std::vector<std::string> Symlinks::files_of(const Audience& audience) const {
  std::vector<std::string> paths;
  for (const auto& [folder, links] : by_folder_) {
    for (const auto& [name, followers] : links) {
      for (const auto& link : followers) {
        if (&link->audience() == &audience && link->resolution().kind == FileKind::file &&
            link->counts(FileKind::file))
          paths.push_back(link->path());
      }
    }
  }
  return paths;
}

/// Takes from `known` those that are still right.
Symlinks::Followers Symlinks::follow(const Folder& folder, const std::string& name, Followers& known,
                                     bool rules_changed) {
  Followers followers;
  for (const View& view : folder.views()) {
    const std::optional<WatchedPath::Role> role = role_in(view, folder, name);
    if (!role) continue;
    const int followed = view.top->links_followed + 1;
    const std::string path = join_path(view.path_of(folder.path), name);
    const auto same = std::ranges::find_if(known, [&](const auto& link) {
      return link && &link->audience() == view.top->audience && link->path() == path && link->role() == role;
    });
    if (same != known.end()) {
      followers.emplace_back(std::move(*same))->inherit(followed, view.git);
      continue;
    }
    const WatchedPath& link = *followers.emplace_back(
        std::make_unique<WatchedPath>(paths_, *view.top->audience, path, *role, followed, view.git));
    const FileKind end = link.resolution().kind;
    if (end == FileKind::file || (end == FileKind::folder && !rules_changed)) link.report(false);
  }
  return followers;
}

}  // namespace reloader
