#include "watcher/tree/walk.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {
namespace {

/// Of two ways to one real folder the one with fewer symlinks wins, whichever was found first.
bool is_better(const TreeTop& top, const TreeTop& rival) {
  if (top.links_followed != rival.links_followed) return top.links_followed < rival.links_followed;
  return top.real == rival.real ? top.path < rival.path : top.links_followed == 0;
}

}  // namespace

void Walk::run_until(TimePoint deadline) {
  while (Folder* folder = index_.dequeue()) {
    if (!over_limit_) refresh(*folder);
    index_.erase_if_unused(*folder);
    if (loop_.time() >= deadline) return;
  }
}

void Walk::on_event(Folder& folder, const FolderEvent& event) {
  using What = FolderEvent::What;
  const std::string real = join_path(folder.path, event.name);
  const bool is_folder = event.is_folder || event.name.empty();
  const bool arrived = event.what == What::arrived;
  // A symlink is announced as a file, wherever it leads.
  const bool may_be_new_folder = arrived && folder.shows_to_anyone(event.name, true);
  if (is_folder) {
    if (may_be_new_folder || index_.find(real) != nullptr) index_.enqueue(index_[real]);
    if (arrived && paths_.is_sought(folder, event.name)) pending_.add(real, event.what);
  } else if (may_be_new_folder || paths_.is_wanted(folder, event.name)) {
    pending_.add(real, event.what);
    if (event.rename != 0) pending_.note_rename(real, event.rename);
  }
  // What kind of work tree this is shows only once that file has been written.
  if (event.what == What::closed && event.name == ".git" && !folder.views().empty()) index_.enqueue(folder);
  if (!arrived && event.what != What::left) return;

  // A folder that loses its marker is most likely being deleted. If not, the poll scan will see.
  const bool changes_rules = arrived && (is_marker_name(event.name) || event.name == ".git");
  if (changes_rules && !folder.views().empty()) index_.enqueue(folder);
  if (!folder.queued && links_.has(folder, event.name))
    links_.update(folder, std::string(event.name), inspect(real).kind == FileKind::link);
  paths_.follow_through(real, is_folder);
}

void Walk::forget(const Audience& audience) {
  index_.for_each([&](Folder& folder) {
    std::vector<View> views(folder.views().begin(), folder.views().end());
    if (std::erase_if(views, [&](const View& view) { return view.top->audience == &audience; }) == 0) return;
    folder.set_views(std::move(views), index_.find(parent_of(folder.path)));
    index_.enqueue(folder);
  });
  links_.forget(audience);
}

std::vector<std::string> Walk::files_of(const Audience& audience) const {
  std::vector<std::string> paths = links_.files_of(audience);
  index_.for_each([&](Folder& folder) {
    for (const View& view : folder.views()) {
      if (view.top->audience != &audience) continue;
      const std::string path = view.path_of(folder.path);
      for (const FileEntry& entry : folder.files.entries()) {
        const std::string_view name = folder.files.name(entry);
        if (entry.state != FileEntry::State::absent && view.wants({path, name}))
          paths.push_back(join_path(path, name));
      }
    }
  });
  return paths;
}

std::size_t Walk::count_files() const {
  std::size_t count = 0;
  index_.for_each([&](const Folder& folder) { count += folder.files.size(); });
  return count;
}

void Walk::refresh(Folder& folder) {
  // Below a folder that has become a symlink, the old paths may still open but are no longer real.
  const Folder* parent = index_.find(parent_of(folder.path));
  if (parent != nullptr && parent != &folder && parent->is_missing() && real_path(folder.path) != folder.path)
    return lose(folder);
  const int old_watch = folder.watch;
  const Fd opened = index_.open(folder);
  if (folder.is_missing()) return lose(folder);
  const bool was_swapped = old_watch >= 0 && folder.watch >= 0 && folder.watch != old_watch;
  if (was_swapped) doubt_all_in(folder);
  folder.stamp = {};
  std::vector<View> views = inherited_views(folder);
  if (!opened) {
    // For as long as it has a view, the poll scan keeps trying.
    if (views.empty() || folder.views().empty()) folder.set_views(std::move(views), parent);
    return;
  }
  const FileInfo info = inspect_at(opened.get(), "");
  const bool names_matter = !views.empty() || !paths_.holders_of(folder).empty();
  if (!info.is_racy() || !names_matter) folder.stamp = info.stamp;
  if (!names_matter && folder.views().empty() && folder.files.size() == 0) return;

  const Listing listing(opened);
  for (View& view : views) {
    const Selection& selection = *view.top->audience->selection;
    const std::string path = view.path_of(folder.path);
    view.generated = !selection.marker_of(path, listing).empty();
    if (!view.generated) view.git = selection.rules_inside(path, listing, view.git);
  }
  const bool views_changed = !std::ranges::equal(views, folder.views());
  folder.set_views(std::move(views), parent);
  update_files(folder, listing);
  look_for_names(folder, listing);
  update_links(folder, listing, views_changed);
  update_subfolders(folder, listing, views_changed);
}

void Walk::lose(Folder& folder) {
  // The views stay until each file has been given up: the folder may be back in a moment.
  index_.mark_missing(folder);
  links_.drop_missing(folder, Listing(Fd()));
  doubt_all_in(folder);
}

void Walk::doubt_all_in(Folder& folder) {
  for (const FileEntry& entry : folder.files.entries()) {
    pending_.add_as_replaced(join_path(folder.path, folder.files.name(entry)));
  }
  for (Folder* child : index_.children_of(folder)) index_.enqueue(*child);
  paths_.follow_through(folder.path, true);
}

std::vector<View> Walk::inherited_views(const Folder& folder) {
  std::vector<View> views;
  if (const Folder* parent = index_.find(parent_of(folder.path)); parent != nullptr && parent != &folder) {
    std::ranges::copy_if(parent->views(), std::back_inserter(views),
                         [&](const View& view) { return parent->shows(view, name_of(folder.path), true); });
  }
  for (const WatchedPath* path : paths_.ending_at(folder.path)) {
    const std::shared_ptr<const TreeTop>& top = path->tree_top();
    if (!top) continue;
    const auto rival =
        std::ranges::find(views, top->audience, [](const View& view) { return view.top->audience; });
    if (rival == views.end()) {
      views.push_back({top, top->inherited});
    } else if (is_better(*top, *rival->top)) {
      *rival = {top, top->inherited};
    }
  }
  return views;
}

void Walk::update_files(Folder& folder, const Listing& listing) {
  const WallTime now = WallClock::now();
  FileTable files;
  const auto known = folder.files.entries();
  auto next = known.begin();
  const auto keep_missing_until = [&](std::optional<std::string_view> end) {
    for (; next != known.end() && (!end || folder.files.name(*next) < *end); ++next) {
      const std::string_view name = folder.files.name(*next);
      if (!paths_.is_wanted(folder, name)) continue;
      files.append(name, *next);
      pending_.add(join_path(folder.path, name));
    }
  };

  std::vector<std::string> paths;
  for (const View& view : folder.views()) paths.push_back(view.path_of(folder.path));
  for (const auto& [name, kind] : listing.items()) {
    if (kind != FileKind::file) continue;
    keep_missing_until(name);
    const FileEntry* entry = next != known.end() && folder.files.name(*next) == name ? &*next++ : nullptr;
    bool wanted = false;
    bool is_news = false;
    for (std::size_t at = 0; at < paths.size(); ++at) {
      if (!folder.views()[at].wants({paths[at], name})) continue;
      wanted = true;
      is_news = is_news || folder.views()[at].top->audience->armed;
    }
    if (entry != nullptr) {
      if (wanted || paths_.is_wanted(folder, name)) files.append(name, *entry);
    } else if (is_news || (!wanted && name == ".gitignore" && !paths.empty())) {
      pending_.add(join_path(folder.path, name));
    } else if (wanted) {
      files.append(name);
      folder.listed_at = now;
    }
  }
  keep_missing_until(std::nullopt);
  const std::size_t added = files.size() - std::min(files.size(), folder.files.size());
  folder.files = std::move(files);
  folder.files.shrink_to_fit();
  enforce_limit(added);
}

void Walk::look_for_names(Folder& folder, const Listing& listing) {
  for (const WatchedPath* holder : paths_.holders_of(folder)) {
    NamesInFolder& names = holder->names();
    std::erase_if(names.present, [&](const std::string& name) { return !listing.has(name); });
    for (const auto& [name, kind] : listing.items()) {
      const bool is_back =
          kind == FileKind::file && names.files.contains(name) && folder.files.find(name) == nullptr;
      if (is_back || names.seeks(name)) pending_.add(join_path(folder.path, name));
    }
  }
}

void Walk::update_links(const Folder& folder, const Listing& listing, bool views_changed) {
  for (const auto& [name, kind] : listing.items()) {
    if (kind != FileKind::link) continue;
    if (views_changed || links_.has(folder, name)) {
      links_.update(folder, name, true, views_changed);
    } else if (links_.is_new(folder, name)) {
      pending_.add(join_path(folder.path, name));  // It may be a draft.
    }
  }
  links_.drop_missing(folder, listing);
}

void Walk::update_subfolders(const Folder& folder, const Listing& listing, bool views_changed) {
  for (Folder* child : index_.children_of(folder)) {
    const bool is_there = listing.kind_of(name_of(child->path)) == FileKind::folder;
    if (views_changed || is_there == child->is_missing()) index_.enqueue(*child);
  }
  for (const auto& [name, kind] : listing.items()) {
    if (kind != FileKind::folder || !folder.shows_to_anyone(name, true)) continue;
    Folder& child = index_[join_path(folder.path, name)];
    if (child.views().empty()) index_.enqueue(child);
  }
}

void Walk::enforce_limit(std::size_t added) {
  if (added <= room_) {
    room_ -= added;
    return;
  }
  const std::size_t count = count_files();
  over_limit_ = count > kMostFiles;
  room_ = over_limit_ ? 0 : kMostFiles - count;
  if (over_limit_)
    on_problem_({"there are more than 2 million files to watch; narrow that with --watch or --ignore", true});
}

}  // namespace reloader
