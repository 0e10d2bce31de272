#include "watcher/tree/index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "loop/base/path.hpp"
#include "watcher/fs/mounts.hpp"

namespace reloader {

Index::Index(IOLoop& loop, Callback on_events, ProblemHandler on_problem)
    : loop_(loop), on_events_(std::move(on_events)), on_problem_(std::move(on_problem)) {}

void Index::use_events(bool wanted) {
  try {
    if (wanted && !inotify_) inotify_.emplace(loop_, on_events_);
  } catch (const std::system_error& error) {
    mention_once("instance",
                 fmt::format("{}; polling instead (see fs.inotify.max_user_instances)", error.what()));
  }
  use_events_ = wanted && inotify_;
}

Folder& Index::operator[](std::string_view path) {
  const auto place = folders_.lower_bound(path);
  const bool is_known = place != folders_.end() && place->path == path;
  return *at(is_known ? place : folders_.emplace_hint(place, path));
}

std::vector<Folder*> Index::children_of(const Folder& folder) const {
  std::vector<Folder*> children;
  const std::string prefix = folder.path == "/" ? "/" : folder.path + '/';
  for (auto next = folders_.upper_bound(prefix); next != folders_.end() && next->path.starts_with(prefix);) {
    const std::size_t slash = next->path.find('/', prefix.size());
    if (slash == std::string::npos) {
      children.push_back(at(next++));
    } else {
      const std::string past_that_subtree = next->path.substr(0, slash) + char{'/' + 1};
      next = folders_.lower_bound(past_that_subtree);
    }
  }
  return children;
}

void Index::for_each(const std::function<void(Folder&)>& visit) const {
  for (const Folder& folder : folders_) visit(changeable(folder));
}

void Index::erase_if_unused(Folder& folder) {
  if (folder.queued || folder.pins > 0 || folder.files.size() > 0) return;
  if (!folder.views().empty() && !folder.is_missing()) return;
  mark_missing(folder);
  folders_.erase(folders_.find(folder.path));
}

Fd Index::open(Folder& folder) {
  using Watching = Folder::Watching;
  // The watch comes first: a file made in between is then seen by it or by the listing.
  const int watch = use_events_ ? inotify_->add(folder.path) : -1;
  const int watch_error = errno;
  Fd opened = open_folder(folder.path);
  const int error = errno;
  const FileSystem system = opened ? file_system_of(opened.get()) : FileSystem();
  if (system.kind == FileSystem::Kind::pseudo) {
    set_watch(folder, watch, Watching::missing);
    return {};
  }
  if (!opened && (error == ENOENT || error == ENOTDIR || error == ELOOP)) {
    set_watch(folder, watch, Watching::missing);
  } else if (!opened) {
    // Polling keeps trying, and the files that are known by name may still answer.
    set_watch(folder, watch, Watching::polled);
    if (folder.pins == 0) {
      mention_once(folder.path,
                   fmt::format("cannot read the folder {}: {}; fix that, or leave it out with --ignore",
                               folder.path, describe_errno(error)));
    }
  } else if (system.kind == FileSystem::Kind::foreign) {
    set_watch(folder, watch, Watching::foreign);
    if (use_events_) {
      mention_once(std::string(system.name),
                   fmt::format("{} is on {}, where changes can come without events; polling it", folder.path,
                               system.name));
    }
  } else {
    set_watch(folder, watch, watch >= 0 ? Watching::events : Watching::polled);
    if (use_events_ && watch < 0 && watch_error == ENOSPC) {
      mention_once(
          "limit",
          "the inotify watch limit is reached (fs.inotify.max_user_watches); polling the other folders");
    }
  }
  return opened;
}

void Index::drain_events(const std::function<void(Folder*, const FolderEvent&)>& on_event) {
  if (!inotify_) return;
  inotify_->drain([&](const FolderEvent& event) {
    if (event.what == FolderEvent::What::overflow) return on_event(nullptr, event);
    std::vector<std::string> paths;  // Handling the event may add or erase folders.
    for (const Folder* folder : by_watch_.find(event.watch)) paths.push_back(folder->path);
    for (const std::string& path : paths) {
      if (Folder* folder = find(path)) on_event(folder, event);
    }
  });
}

void Index::enqueue(Folder& folder) {
  if (!folder.queued) queue_.push_back(&folder);
  folder.queued = true;
}

Folder* Index::dequeue() {
  if (queue_.empty()) return nullptr;
  Folder* folder = queue_.front();
  queue_.pop_front();
  folder->queued = false;
  return folder;
}

void Index::set_watch(Folder& folder, int watch, Folder::Watching watching) {
  polled_count_ -= folder.is_polled() ? 1 : 0;
  folder.watching = watching;
  polled_count_ += folder.is_polled() ? 1 : 0;

  const int old = std::exchange(folder.watch, watch);
  if (old == watch) return;
  if (watch >= 0) by_watch_.add(watch, folder);
  if (old < 0) return;
  by_watch_.remove(old, folder);
  if (by_watch_.find(old).empty()) inotify_->remove(old);
}

void Index::mention_once(const std::string& topic, const std::string& text) {
  if (mentioned_.insert(topic).second) on_problem_({text});
}

}  // namespace reloader
