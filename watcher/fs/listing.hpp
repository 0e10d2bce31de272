#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loop/base/fd.hpp"
#include "watcher/fs/stamp.hpp"

namespace reloader {

/// The names in one folder, sorted. It costs no stat on file systems that store each name's kind.
class Listing {
 public:
  struct Item {
    std::string name;
    FileKind kind;
  };

  explicit Listing(const Fd& folder);

  const std::vector<Item>& items() const { return items_; }
  /// Missing if there is no such name.
  FileKind kind_of(std::string_view name) const;
  bool has(std::string_view name) const { return kind_of(name) != FileKind::missing; }

 private:
  std::vector<Item> items_;
};

/// Opens a folder for listing; follows no symlink at the end. Empty, with errno set, on failure.
Fd open_folder(const std::string& path);

}  // namespace reloader
