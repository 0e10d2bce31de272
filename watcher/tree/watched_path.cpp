#include "watcher/tree/watched_path.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {
namespace {

/// A holder pins its folder through this name, which no file has.
std::string inside(std::string_view folder) {
  return join_path(folder, ".");
}

}  // namespace

void NamesInFolder::note_arrival(const std::string& name) {
  sought.erase(name);
  if (accepts_new) present.insert(name);
}

WatchedPath::WatchedPath(WatchedPaths& paths, Audience& audience, std::string path, Role role,
                         int links_followed, GitRules inherited)
    : paths_(paths),
      audience_(audience),
      path_(std::move(path)),
      role_(role),
      links_followed_(links_followed),
      inherited_(std::move(inherited)),
      names_(role == Role::holder ? std::make_unique<NamesInFolder>() : nullptr) {
  if (is_module()) paths_.modules_.insert(this);
  settle_on(resolve_path(path_));
  if (resolution_.kind == FileKind::file && !names_)
    paths_.take_first_sight(resolution_.real, inspect(resolution_.real));
  if (!resolution_.hops.empty() || resolution_.kind == FileKind::missing)
    follow();  // It had no watch till now.
}

WatchedPath::~WatchedPath() {
  paths_.modules_.erase(this);
  settle_on({});
}

bool WatchedPath::counts(FileKind kind) const {
  return role_ == Role::folder_link || role_ == Role::holder ? kind == FileKind::folder
                                                             : kind != FileKind::missing;
}

void WatchedPath::inherit(int links_followed, const GitRules& inherited) {
  if (links_followed == links_followed_ && inherited == inherited_) return;
  links_followed_ = links_followed;
  inherited_ = inherited;
  place_tree_top();
}

void WatchedPath::report(bool removed) const {
  // What a program writes when it makes or moves a symlink is the link, not the file at its end.
  audience_.tell({.path = path_,
                  .real = resolution_.hops.empty() ? resolution_.real : resolution_.hops.front(),
                  .what = removed ? Change::What::removed : Change::What::written,
                  .is_in_tree = !is_module(),
                  .is_module = is_module()});
}

void WatchedPath::follow() {
  // Each new stretch of the way can change before its watch is in place, so look until it holds still.
  for (Resolution now = resolve_path(path_); now != resolution_; now = resolve_path(path_)) {
    const bool moved = now.real != resolution_.real;
    const bool was_there = counts(resolution_.kind);
    const bool is_there = counts(now.kind);
    settle_on(std::move(now));
    if (names_) {
      look_at_names(moved);
      continue;
    }
    if (moved && (is_there || (was_there && role_ != Role::code))) report(!is_there);
    if (moved && resolution_.kind == FileKind::file) {
      paths_.take_first_sight(resolution_.real, inspect(resolution_.real));
    } else {
      paths_.pending_.add(resolution_.real);
    }
  }
}

void WatchedPath::follow_if_in_doubt() {
  const Folder* folder = paths_.index_.find(parent_of(resolution_.real));
  if (!resolution_.hops.empty() || inspect(resolution_.real, folder->is_foreign()).kind != resolution_.kind)
    follow();
}

/// The folder has come, gone or `moved`.
void WatchedPath::look_at_names(bool moved) {
  paths_.index_.enqueue(paths_.index_[resolution_.real]);
  if (!moved) return;
  for (const std::string& name : names_->files) {
    const std::string real = join_path(resolution_.real, name);
    const FileInfo info = inspect(real);
    if (info.kind == FileKind::file) paths_.take_first_sight(real, info, false);
    audience_.tell({join_path(path_, name), real,
                    info.kind == FileKind::file ? Change::What::written : Change::What::removed});
  }
}

std::vector<std::string> WatchedPath::places_of(const Resolution& resolution) const {
  std::vector<std::string> places = resolution.hops;
  if (resolution.real.empty()) return places;
  places.push_back(resolution.real);
  if (names_) places.push_back(inside(resolution.real));
  return places;
}

void WatchedPath::settle_on(Resolution resolution) {
  const Resolution old = std::exchange(resolution_, std::move(resolution));
  for (const std::string& place : places_of(resolution_)) paths_.pin(place, this);
  for (const std::string& place : places_of(old)) paths_.unpin(place, this);
  place_tree_top();
}

void WatchedPath::place_tree_top() {
  Index& index = paths_.index_;
  if (Folder* left = tree_top_ ? index.find(tree_top_->real) : nullptr) index.enqueue(*left);
  tree_top_.reset();
  if (role_ == Role::code || role_ == Role::data || names_ || resolution_.kind != FileKind::folder) return;
  tree_top_ = std::make_shared<const TreeTop>(
      TreeTop{&audience_, path_, resolution_.real, links_followed_, inherited_});
  index.enqueue(index[resolution_.real]);
}

std::vector<WatchedPath*> WatchedPaths::ending_at(std::string_view real) const {
  std::vector<WatchedPath*> paths;
  if (const auto pinned = pins_.find(real); pinned != pins_.end()) {
    std::ranges::copy_if(pinned->second, std::back_inserter(paths), [&](const WatchedPath* path) {
      return path->resolution().real == real && path->role() != WatchedPath::Role::holder;
    });
  }
  return paths;
}

std::vector<WatchedPath*> WatchedPaths::holders_of(const Folder& folder) const {
  const auto pinned = folder.pins > 0 ? pins_.find(inside(folder.path)) : pins_.end();
  if (pinned == pins_.end()) return {};
  return {pinned->second.begin(), pinned->second.end()};
}

bool WatchedPaths::is_wanted(const Folder& folder, std::string_view name) const {
  if ((name == ".gitignore" && !folder.views().empty()) || folder.shows_to_anyone(name)) return true;
  if (folder.pins == 0) return false;
  const std::string real = join_path(folder.path, name);
  const auto pinned = pins_.find(real);
  const auto ends_here = [&](const WatchedPath* path) { return path->resolution().real == real; };
  const auto holds = [&](const WatchedPath* holder) {
    return holder->names().files.contains(name) || holder->names().seeks(name);
  };
  return (pinned != pins_.end() && std::ranges::any_of(pinned->second, ends_here)) ||
         std::ranges::any_of(holders_of(folder), holds);
}

bool WatchedPaths::is_sought(const Folder& folder, std::string_view name) const {
  return std::ranges::any_of(holders_of(folder),
                             [&](const WatchedPath* holder) { return holder->names().seeks(name); });
}

void WatchedPaths::follow_through(std::string_view real, bool below_too) {
  std::vector<WatchedPath*> paths;
  for (auto pin = pins_.lower_bound(real); pin != pins_.end() && pin->first.starts_with(real); ++pin) {
    if (!below_too && pin->first != real) break;
    if (is_within(pin->first, real)) paths.insert(paths.end(), pin->second.begin(), pin->second.end());
  }
  for (WatchedPath* path : paths) path->follow();
}

void WatchedPaths::take_first_sight(const std::string& real, const FileInfo& info, bool with_content) {
  FileEntry& entry = index_[parent_of(real)].files[name_of(real)];
  if (entry.state != FileEntry::State::listed || pending_.contains(real)) return;
  entry.accept(info);
  if ((with_content || info.is_racy()) && info.size <= kSmallFile) contents_.learn(real, info);
}

void WatchedPaths::release(const std::string& real) {
  Folder* folder = index_.find(parent_of(real));
  if (folder != nullptr && !is_wanted(*folder, name_of(real))) folder->files.erase(name_of(real));
}

void WatchedPaths::pin(const std::string& real, WatchedPath* path) {
  pins_[real].insert(path);
  Folder& folder = index_[parent_of(real)];
  ++folder.pins;
  if (!folder.is_missing()) return;
  if (folder.views().empty()) {
    index_.open(folder);
  } else {
    index_.enqueue(folder);
  }
}

void WatchedPaths::unpin(const std::string& real, WatchedPath* path) {
  const auto pinned = pins_.find(real);
  pinned->second.erase(pinned->second.find(path));
  const bool was_last = pinned->second.empty();
  if (was_last) pins_.erase(pinned);
  Folder& folder = *index_.find(parent_of(real));
  --folder.pins;
  if (was_last) release(real);
  if (folder.pins == 0 && folder.views().empty()) index_.enqueue(folder);  // The walk forgets it.
}

}  // namespace reloader
