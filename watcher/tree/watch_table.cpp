#include "watcher/tree/watch_table.hpp"

#include <algorithm>

namespace reloader {

void WatchTable::add(int watch, Folder& folder) {
  rows_.insert(std::ranges::upper_bound(rows_, watch, {}, &Row::watch), {watch, &folder});
}

void WatchTable::remove(int watch, const Folder& folder) {
  const auto first = std::ranges::lower_bound(rows_, watch, {}, &Row::watch);
  std::ranges::find(first, rows_.end(), &folder, &Row::folder)->folder = nullptr;
  if (2 * ++removed_ <= rows_.size()) return;
  std::erase_if(rows_, [](const Row& row) { return row.folder == nullptr; });
  removed_ = 0;
}

std::vector<Folder*> WatchTable::find(int watch) const {
  std::vector<Folder*> folders;
  for (auto row = std::ranges::lower_bound(rows_, watch, {}, &Row::watch);
       row != rows_.end() && row->watch == watch; ++row) {
    if (row->folder != nullptr) folders.push_back(row->folder);
  }
  return folders;
}

}  // namespace reloader
