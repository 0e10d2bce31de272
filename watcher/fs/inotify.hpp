#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "loop/handles.hpp"

namespace reloader {

/// The kernel's word that something happened in a folder. It only says where to look.
struct FolderEvent {
  enum class What {
    written,
    closed,      ///< By a writer; another may remain.
    attributes,  ///< Times, mode, owner or link count.
    arrived,     ///< Created, or renamed to this name.
    left,        ///< Deleted, or renamed away.
    overflow,    ///< Events were lost, in any folder.
  };
  int watch;
  What what;
  std::string_view name;  ///< Empty for the folder itself.
  bool is_folder;
  std::uint32_t rename = 0;  ///< The same in both events of one rename.
};

class Inotify {
 public:
  /// Throws std::system_error if the kernel has no instance to give.
  Inotify(IOLoop& loop, Callback on_readable);

  /// The watch's number, which is the same for every path of one folder; or -1 with errno set.
  int add(const std::string& folder);
  void remove(int watch);

  /// Hands over the events that are queued now.
  void drain(const std::function<void(const FolderEvent&)>& on_event);

 private:
  WatchedFd fd_;
};

}  // namespace reloader
