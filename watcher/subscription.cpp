#include "watcher/subscription.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {

Subscription::Subscription(Watcher& watcher, Callback on_news)
    : watcher_(watcher), inbox_(watcher.loop_, std::move(on_news)) {
  watcher_.inboxes_.push_back(&inbox_);
}

Subscription::~Subscription() {
  // Letting go of one path asks the others what they want, and whoever they would ask may be gone.
  for (const auto& [path, holder] : holders_) holder.names().accepts_new = {};
  watcher_.inboxes_.remove(&inbox_);
}

std::vector<Change> Subscription::take_changes() {
  // A file can be watched in several ways at once, and change again before it is taken.
  std::vector<Change> changes;
  std::unordered_map<std::string, std::size_t> places;
  for (Change& change : std::exchange(inbox_.own.inbox, {})) {
    const auto [place, is_new] = places.try_emplace(change.path, changes.size());
    if (!is_new) {
      const Change& earlier = changes[place->second];
      change.is_module = change.is_module || earlier.is_module;
      change.is_in_tree = change.is_in_tree || earlier.is_in_tree;
      change.old_hash = earlier.old_hash;
      change.old_stamp = earlier.old_stamp;
      if (change.what == Change::What::touched) change.what = earlier.what;
    }
    (is_new ? changes.emplace_back() : changes[place->second]) = std::move(change);
  }
  return changes;
}

void Subscription::watch_trees(const WatchSpec& spec) {
  inbox_.next_trees = watcher_.forest_for(spec);
  watcher_.schedule();
}

void Subscription::watch(const std::string& path, WatchedPath::Role role) {
  if (const auto known = modules_.find(path); known != modules_.end() && known->second.role() != role)
    modules_.erase(known);
  if (modules_.try_emplace(path, watcher_.paths_, inbox_.own, path, role).second) watcher_.schedule();
}

bool Subscription::watch_file(const std::string& path, Stamp seen, bool with_content) {
  if (modules_.contains(path)) return true;
  // The watch comes first: a save in between is then seen by it or by this look.
  const WatchedPath& holder = holder_for(parent_of(path));
  std::string real = join_path(holder.resolution().real, name_of(path));
  NamesInFolder::Names& files = holder.names().files;
  if (files.contains(name_of(path)) && watcher_.last_stamp(real) == seen) return true;
  FileInfo info = inspect(real);
  if (info.kind == FileKind::link) {
    watch(path);
    info = inspect(real = real_path_or_same(path));
  } else {
    // In a tree, a file whose arrival has not been heard yet must not pass for one that was always there.
    if (info.is_racy()) watcher_.hear_events();
    files.emplace(name_of(path));
    if (info.kind == FileKind::file) watcher_.paths_.take_first_sight(real, info, with_content);
  }
  return info.stamp == seen;
}

void Subscription::unwatch_file(const std::string& path) {
  unwatch(path);
  const auto holder = holders_.find(parent_of(path));
  if (holder == holders_.end() || holder->second.names().files.erase(std::string(name_of(path))) == 0) return;
  watcher_.paths_.release(join_path(holder->second.resolution().real, name_of(path)));
}

bool Subscription::watch_for(const std::string& path) {
  // Of a path with several missing parts only the first is waited for, so that no record is kept of each.
  std::string_view missing = path;
  const auto is_there = [this](std::string_view folder) {
    const auto known = holders_.find(folder);
    return known != holders_.end() ? known->second.resolution().kind == FileKind::folder
                                   : is_folder(std::string(folder));
  };
  while (!is_there(parent_of(missing))) missing = parent_of(missing);
  const WatchedPath& holder = holder_for(parent_of(missing));
  if (!holder.names().sought.emplace(name_of(missing)).second) return true;
  const std::string real = join_path(holder.resolution().real, name_of(missing));
  if (!exists(real)) return true;
  holder.names().note_arrival(std::string(name_of(missing)));
  if (exists(path)) return false;
  if (missing == path || !is_folder(real)) return true;
  holder_for(missing).follow();  // That part has just come.
  return watch_for(path);
}

void Subscription::watch_for_new_names(const std::string& folder, WallTime seen, WallTime not_before,
                                       std::function<bool(std::string_view)> accepted) {
  const WatchedPath& holder = holder_for(folder);
  NamesInFolder& names = holder.names();
  names.accepts_new = std::move(accepted);
  const Fd opened = open_folder(holder.resolution().real);
  const Listing listing(opened);
  const bool is_as_seen = inspect_at(opened.get(), "").changed == seen;
  for (const auto& [name, kind] : listing.items()) {
    if (!names.present.insert(name).second || is_as_seen || !names.accepts_new(name)) continue;
    // An edit in place moves a file's ctime past its folder's too. In a tree, the watcher knows which it was.
    const std::string real = join_path(holder.resolution().real, name);
    const WallTime changed = inspect_at(opened.get(), name.c_str()).changed;
    if (changed > seen && changed >= not_before && !is_in_trees(real))
      report({join_path(folder, name), real, Change::What::created});
  }
}

void Subscription::stop_seeking() {
  for (const auto& [path, holder] : holders_) holder.names().sought.clear();
}

void Subscription::report(Change change) {
  inbox_.own.tell(std::move(change));
  watcher_.schedule();
}

bool Subscription::is_unsettled(const QuestionTest& test) {
  // Cheapest first: in a burst this is asked often, with any number of files pending.
  const FileCheck& check = watcher_.check_;
  const bool is_unsettled = !is_armed() || watcher_.is_behind() ||
                            (inbox_.trees && check.any_for(inbox_.trees->audience(), test)) ||
                            check.any_for(inbox_.own, test);
  if (is_unsettled) inbox_.awaited_progress = watcher_.progress();
  return is_unsettled;
}

bool Subscription::has_rescanned(std::uint64_t number) {
  if (watcher_.has_rescanned(number)) return true;
  inbox_.awaited_progress = watcher_.progress();
  return false;
}

bool Subscription::is_in_trees(std::string_view real) const {
  const Folder* folder = watcher_.index_.find(parent_of(real));
  return inbox_.trees && folder != nullptr && folder->shows_to(inbox_.trees->audience(), name_of(real));
}

std::vector<std::string> Subscription::files() const {
  const std::shared_ptr<Forest>& trees = inbox_.next_trees ? inbox_.next_trees : inbox_.trees;
  std::vector<std::string> paths = trees ? trees->files() : std::vector<std::string>();
  for (const auto& [path, module] : modules_) {
    if (module.resolution().kind == FileKind::file) paths.push_back(path);
  }
  for (const auto& [folder, holder] : holders_) {
    Folder* known = watcher_.index_.find(holder.resolution().real);
    for (const std::string& name : holder.names().files) {
      if (known->files.find(name) != nullptr) paths.push_back(join_path(folder, name));
    }
  }
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

WatchedPath& Subscription::holder_for(std::string_view folder) {
  if (const auto known = holders_.find(folder); known != holders_.end()) return known->second;
  const std::string path(folder);
  WatchedPath& holder =
      holders_.try_emplace(path, watcher_.paths_, inbox_.own, path, WatchedPath::Role::holder).first->second;
  watcher_.schedule();
  return holder;
}

}  // namespace reloader
