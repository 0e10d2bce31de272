#pragma once

#include <string>

#include "watcher/tree/symlinks.hpp"
#include "watcher/tree/watched_path.hpp"

namespace reloader {

/// Keeps the index in step with the trees. It lists one queued folder at a time: works out who sees it,
/// brings its files and symlinks up to date, and queues the subfolders that this affects.
class Walk {
 public:
  static constexpr std::size_t kMostFiles = 2'000'000;

  Walk(IOLoop& loop, Index& index, WatchedPaths& paths, PendingFiles& pending, Symlinks& links,
       ProblemHandler on_problem)
      : loop_(loop),
        index_(index),
        paths_(paths),
        pending_(pending),
        links_(links),
        on_problem_(std::move(on_problem)) {}

  void run_until(TimePoint deadline);
  /// Turns an event into folders to list and files to look at.
  void on_event(Folder& folder, const FolderEvent& event);
  /// Removes every trace of an audience whose roots are gone.
  void forget(const Audience& audience);

  /// The paths of the files that an audience sees.
  std::vector<std::string> files_of(const Audience& audience) const;
  std::size_t count_files() const;

 private:
  void refresh(Folder& folder);
  void lose(Folder& folder);
  void doubt_all_in(Folder& folder);
  std::vector<View> inherited_views(const Folder& folder);
  void update_files(Folder& folder, const Listing& listing);
  void look_for_names(Folder& folder, const Listing& listing);
  void update_links(const Folder& folder, const Listing& listing, bool views_changed);
  void update_subfolders(const Folder& folder, const Listing& listing, bool views_changed);
  void enforce_limit(std::size_t added);

  IOLoop& loop_;
  Index& index_;
  WatchedPaths& paths_;
  PendingFiles& pending_;
  Symlinks& links_;
  ProblemHandler on_problem_;
  std::size_t room_ = kMostFiles;  ///< Files that can be added before it is worth counting again.
  bool over_limit_ = false;
};

}  // namespace reloader
