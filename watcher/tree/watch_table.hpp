#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "watcher/tree/folder.hpp"

namespace reloader {

/// Finds folders by the number of their kernel watch. A folder that was renamed is under two paths for a
/// moment.
///
/// The kernel hands out numbers in rising order, so a sorted list grows at its end. It takes a third of the
/// memory of a hash table.
class WatchTable {
 public:
  void add(int watch, Folder& folder);
  void remove(int watch, const Folder& folder);
  std::vector<Folder*> find(int watch) const;

 private:
  struct Row {
    int watch;
    Folder* folder;  ///< Null once it is removed. Such rows stay until they are many.
  };

  std::deque<Row> rows_;
  std::size_t removed_ = 0;
};

}  // namespace reloader
