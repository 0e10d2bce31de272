#include "watcher/tree/watched_path.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "loop/base/path.hpp"
#include "watcher/detect/file_check.hpp"

namespace reloader {
namespace {

std::vector<std::string> places_of(const Resolution& resolution) {
  std::vector<std::string> places = resolution.hops;
  if (!resolution.real.empty()) places.push_back(resolution.real);
  return places;
}

}  // namespace

Target::Target(Targets& targets, Audience& audience, std::string path, Role role, int links_followed,
               GitRules inherited)
    : targets_(targets),
      audience_(audience),
      path_(std::move(path)),
      role_(role),
      links_followed_(links_followed),
      inherited_(std::move(inherited)) {
  settle_on(resolve_path(path_));
  if (resolution_.kind == FileKind::file) targets_.suspects_.take_first_sight(resolution_.real);
  if (!resolution_.hops.empty() || resolution_.kind == FileKind::missing)
    follow();  // It had no watch till now.
}

Target::~Target() {
  settle_on({});
}

void Target::inherit(int links_followed, const GitRules& inherited) {
  if (links_followed == links_followed_ && inherited == inherited_) return;
  links_followed_ = links_followed;
  inherited_ = inherited;
  place_tree_top();
}

void Target::report(bool removed) const {
  // What a program writes when it makes or moves a symlink is the link, not the file at its end.
  audience_.tell({path_, resolution_.hops.empty() ? resolution_.real : resolution_.hops.front(), is_module(),
                  removed ? Change::What::removed : Change::What::written});
}

void Target::follow() {
  // Each new stretch of the way can change before its watch is in place, so look until it holds still.
  for (Resolution now = resolve_path(path_); now != resolution_; now = resolve_path(path_)) {
    const bool moved = now.real != resolution_.real;
    const bool was_there = counts(resolution_.kind);
    const bool is_there = counts(now.kind);
    settle_on(std::move(now));
    if (moved && (is_there || (was_there && role_ != Role::code))) report(!is_there);
    if (moved && resolution_.kind == FileKind::file) {
      targets_.suspects_.take_first_sight(resolution_.real);
    } else {
      targets_.suspects_.raise(resolution_.real);
    }
  }
}

void Target::check() {
  Folder* folder = targets_.index_.find(parent_of(resolution_.real));
  const FileInfo info = inspect(resolution_.real, folder->is_foreign());
  if (info.kind != resolution_.kind || !resolution_.hops.empty()) follow();
  if (resolution_.kind == FileKind::file) targets_.suspects_.check_module(resolution_.real);
}

void Target::settle_on(Resolution resolution) {
  const Resolution old = std::exchange(resolution_, std::move(resolution));
  for (const std::string& place : places_of(resolution_)) targets_.pin(place, this);
  for (const std::string& place : places_of(old)) targets_.unpin(place, this);
  place_tree_top();
}

void Target::place_tree_top() {
  Index& index = targets_.index_;
  if (Folder* left = tree_top_ ? index.find(tree_top_->real) : nullptr) index.enqueue(*left);
  tree_top_.reset();
  if (role_ == Role::code || role_ == Role::data || resolution_.kind != FileKind::folder) return;
  tree_top_ = std::make_shared<const TreeTop>(
      TreeTop{&audience_, path_, resolution_.real, links_followed_, inherited_});
  index.enqueue(index[resolution_.real]);
}

std::vector<Target*> Targets::ending_at(std::string_view real) const {
  std::vector<Target*> targets;
  for (auto [pin, end] = pins_.equal_range(real); pin != end; ++pin) {
    if (pin->second->resolution().real == real) targets.push_back(pin->second);
  }
  return targets;
}

void Targets::follow_through(std::string_view real, bool below_too) {
  std::vector<Target*> targets;
  for (auto pin = pins_.lower_bound(real); pin != pins_.end() && pin->first.starts_with(real); ++pin) {
    if (!below_too && pin->first != real) break;
    if (is_within(pin->first, real)) targets.push_back(pin->second);
  }
  for (Target* target : targets) target->follow();
}

void Targets::check() {
  std::vector<Target*> targets;
  for (const auto& [real, target] : pins_) {
    if (real == target->resolution().real && target->is_module()) {
      targets.push_back(target);
    }
  }
  for (Target* target : targets) target->check();
}

void Targets::pin(const std::string& real, Target* target) {
  pins_.emplace(real, target);
  Folder& folder = index_[parent_of(real)];
  ++folder.pins;
  if (!folder.is_missing()) return;
  if (folder.views().empty()) {
    index_.open(folder);
  } else {
    index_.enqueue(folder);
  }
}

void Targets::unpin(const std::string& real, const Target* target) {
  const auto [first, last] = pins_.equal_range(real);
  pins_.erase(std::find_if(first, last, [&](const auto& pin) { return pin.second == target; }));
  Folder& folder = *index_.find(parent_of(real));
  --folder.pins;
  if (!suspects_.is_wanted(folder, name_of(real))) folder.files.erase(name_of(real));
  if (folder.pins == 0 && folder.views().empty()) index_.enqueue(folder);  // The walk forgets it.
}

}  // namespace reloader
