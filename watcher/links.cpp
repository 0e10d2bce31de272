#include "watcher/links.hpp"

#include <algorithm>

#include "watcher/path.hpp"

namespace reloader {

void Links::update(const Folder& folder, const Listing& listing, bool rules_changed) {
  std::vector<std::string> gone;
  if (const auto known = by_folder_.find(folder.path); known != by_folder_.end()) {
    for (const auto& [name, followers] : known->second) {
      if (listing.kind_of(name) != FileKind::link) gone.push_back(name);
    }
  }
  for (const auto& [name, kind] : listing.items()) {
    if (kind == FileKind::link) update(folder, name, true, rules_changed);
  }
  for (const std::string& name : gone) update(folder, name, false);
}

void Links::update(const Folder& folder, const std::string& name, bool is_link, bool rules_changed) {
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

bool Links::has(const Folder& folder, std::string_view name) const {
  const auto links = by_folder_.find(folder.path);
  return links != by_folder_.end() && links->second.contains(name);
}

void Links::check(const Folder& folder) {
  const auto links = by_folder_.find(folder.path);
  if (links == by_folder_.end()) return;
  for (const auto& [name, followers] : links->second) {
    for (const auto& link : followers) link->check();
  }
}

void Links::forget(const Audience& audience) {
  for (auto& [folder, links] : by_folder_) {
    for (auto& [name, followers] : links) {
      std::erase_if(followers, [&](const auto& link) { return &link->audience() == &audience; });
    }
  }
}

std::vector<std::string> Links::files_of(const Audience& audience) const {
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
Links::Followers Links::follow(const Folder& folder, const std::string& name, Followers& known,
                               bool rules_changed) {
  Followers followers;
  const std::string real = join_path(folder.path, name);
  const bool leads_to_folder = is_folder(real);
  const bool may_be_folder = leads_to_folder || !exists(real);
  for (const View& view : folder.views()) {
    // The limit also lets a ring of linked folders die out once nothing else leads to it.
    const int followed = view.top->links_followed + 1;
    const bool as_file = folder.shows(view, name);
    const bool is_shown = (as_file && !leads_to_folder) || (may_be_folder && folder.shows(view, name, true));
    if (followed > kMostLinks || !is_shown) continue;
    const auto role = as_file ? Target::Role::link : Target::Role::folder_link;
    const std::string path = join_path(view.path_of(folder.path), name);
    const auto same = std::ranges::find_if(known, [&](const auto& link) {
      return link && &link->audience() == view.top->audience && link->path() == path && link->role() == role;
    });
    if (same != known.end()) {
      followers.emplace_back(std::move(*same))->inherit(followed, view.git);
      continue;
    }
    const Target& link = *followers.emplace_back(
        std::make_unique<Target>(targets_, *view.top->audience, path, role, followed, view.git));
    if (link.resolution().kind == FileKind::file || (leads_to_folder && !rules_changed)) link.report(false);
  }
  return followers;
}

}  // namespace reloader
