#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "watcher/fs/inotify.hpp"
#include "watcher/tree/folder.hpp"
#include "watcher/tree/watch_table.hpp"

namespace reloader {

/// Every watched folder by its real path, with its kernel watch. All audiences share it, so each real
/// folder is listed, watched and polled once.
class Index {
 public:
  Index(IOLoop& loop, Callback on_events, ProblemHandler on_problem);

  /// Applies to each folder from its next open().
  void use_events(bool wanted);

  Folder* find(std::string_view path) const { return at(folders_.find(path)); }
  /// Finds the record, or adds one that is missing until open().
  Folder& operator[](std::string_view path);
  /// The first folder that does not sort before `path`.
  Folder* first_from(std::string_view path) const { return at(folders_.lower_bound(path)); }
  Folder* after(const Folder& folder) const { return at(folders_.upper_bound(folder)); }
  std::vector<Folder*> children_of(const Folder& folder) const;
  /// Visits all folders, by path. `visit` must erase none.
  void for_each(const std::function<void(Folder&)>& visit) const;
  /// Forgets the folder if nothing needs it any more.
  void erase_if_unused(Folder& folder);

  /// Opens the folder and makes sure of its watch. Empty if it is gone or unreadable.
  Fd open(Folder& folder);
  void mark_missing(Folder& folder) { set_watch(folder, -1, Folder::Watching::missing); }
  bool has_polled_folders() const { return polled_count_ > 0; }

  /// The folder is null for an overflow.
  void drain_events(const std::function<void(Folder*, const FolderEvent&)>& on_event);

  /// Asks for the folder to be listed again.
  void enqueue(Folder& folder);
  Folder* dequeue();
  bool has_queued() const { return !queue_.empty(); }

 private:
  struct ByPath {
    using is_transparent = void;
    static std::string_view key(std::string_view path) { return path; }
    static std::string_view key(const Folder& folder) { return folder.path; }
    bool operator()(const auto& left, const auto& right) const { return key(left) < key(right); }
  };
  using Folders = std::set<Folder, ByPath>;

  /// A set hands out its items as const to guard their order, which the constant path does already.
  static Folder& changeable(const Folder& folder) { return const_cast<Folder&>(folder); }
  Folder* at(Folders::const_iterator place) const {
    return place == folders_.end() ? nullptr : &changeable(*place);
  }
  void set_watch(Folder& folder, int watch, Folder::Watching watching);
  void mention_once(const std::string& topic, const std::string& text);

  IOLoop& loop_;
  Callback on_events_;
  ProblemHandler on_problem_;
  std::optional<Inotify> inotify_;
  bool use_events_ = false;
  Folders folders_;
  WatchTable by_watch_;
  std::deque<Folder*> queue_;
  std::size_t polled_count_ = 0;
  std::set<std::string> mentioned_;
};

}  // namespace reloader
