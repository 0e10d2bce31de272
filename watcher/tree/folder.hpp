#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "watcher/tree/audience.hpp"
#include "watcher/tree/file_table.hpp"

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

/// What is known of one real folder. A large tree has very many, so it is small.
class Folder {
 public:
  enum class Watching : std::uint8_t { missing, events, polled, foreign };

  explicit Folder(std::string_view real) : path(real) {}

  /// At most one for each audience.
  std::span<const View> views() const { return views_ ? std::span(views_->list) : std::span<const View>(); }
  /// Nearly every folder is seen as its parent is, and then shares the parent's list.
  void set_views(std::vector<View> views, const Folder* parent);

  /// Whether a name in this folder is part of that view's tree.
  bool shows(const View& view, std::string_view name, bool is_folder = false) const {
    return view.wants({view.path_of(path), name, is_folder});
  }
  bool shows_to(const Audience& audience, std::string_view name, bool is_folder = false) const;
  bool shows_to_anyone(std::string_view name, bool is_folder = false) const;

  bool is_missing() const { return watching == Watching::missing; }
  bool is_polled() const { return watching == Watching::polled || watching == Watching::foreign; }
  bool is_foreign() const { return watching == Watching::foreign; }

  const std::string path;
  FileTable files;
  Stamp stamp;  ///< Of the folder itself when it was listed; zero if that proves nothing.
  WallTime listed_at;
  int watch = -1;
  std::uint32_t pins : 29 = 0;  ///< How many watched paths lead through it.
  Watching watching : 2 = Watching::missing;
  bool queued : 1 = false;

 private:
  struct Views : boost::intrusive_ref_counter<Views, boost::thread_unsafe_counter> {
    explicit Views(std::vector<View> views) : list(std::move(views)) {}
    std::vector<View> list;
  };

  boost::intrusive_ptr<const Views> views_;  ///< Half the size of a shared_ptr.
};

}  // namespace reloader
