#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "watcher/audience.hpp"
#include "watcher/file_table.hpp"
#include "watcher/inotify.hpp"

namespace reloader {

/// The top of a tree: a watch root, or the folder that a symlink inside a tree leads to.
struct TreeTop {
  Audience* audience;
  std::string path;
  std::string real;
  int links_followed;
  GitRules inherited;
};

/// How one audience sees a folder.
struct View {
  std::shared_ptr<const TreeTop> top;
  GitRules git;
  bool generated = false;  ///< A marker file keeps the walk out.
  bool operator==(const View&) const = default;

  /// The audience's name for a real path in this tree.
  std::string path_of(std::string_view real) const;
  /// `candidate.folder` is the audience's name for the folder.
  bool wants(const Candidate& candidate) const {
    return !generated && top->audience->selection->judge(candidate, git).watched;
  }
};

struct Folder {
  enum class Watching : std::uint8_t { missing, events, polled, foreign };

  std::string path;
  FileTable files;
  std::vector<View> views;  ///< At most one for each audience.
  Stamp stamp;              ///< Of the folder itself when it was listed; zero if that proves nothing.
  WallTime listed_at;
  int watch = -1;
  std::uint32_t pins = 0;  ///< How many targets lead through it.
  Watching watching = Watching::missing;
  bool queued = false;

  /// Whether a file of this name is part of the audience's trees.
  bool shows(std::string_view name, const Audience& audience) const;

  bool is_missing() const { return watching == Watching::missing; }
  bool is_polled() const { return watching == Watching::polled || watching == Watching::foreign; }
  bool is_foreign() const { return watching == Watching::foreign; }
};

/// Every watched folder by its real path, with its kernel watch. All audiences share it, so each real
/// folder is listed, watched and polled once.
class Index {
 public:
  Index(IOLoop& loop, Callback on_events, ProblemHandler on_problem);

  /// Applies to each folder from its next open().
  void use_events(bool wanted);

  Folder* find(std::string_view path) const;
  /// Finds the record, or adds one that is missing until open().
  Folder& operator[](std::string_view path);
  /// The first folder that does not sort before `path`.
  Folder* first_from(std::string_view path);
  Folder* after(const Folder& folder);
  std::vector<Folder*> children_of(const Folder& folder);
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
  void set_watch(Folder& folder, int watch, Folder::Watching watching);
  void mention_once(const std::string& topic, const std::string& text);

  IOLoop& loop_;
  Callback on_events_;
  ProblemHandler on_problem_;
  std::optional<Inotify> inotify_;
  bool use_events_ = false;
  std::map<std::string_view, std::unique_ptr<Folder>> folders_;
  /// A folder that was renamed is under two paths for a moment.
  std::unordered_multimap<int, Folder*> by_watch_;
  std::deque<Folder*> queue_;
  std::size_t polled_count_ = 0;
  std::set<std::string> mentioned_;
};

}  // namespace reloader
