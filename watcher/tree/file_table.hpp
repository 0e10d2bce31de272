#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "watcher/fs/stamp.hpp"
#include "watcher/fs/unforked_memory.hpp"

namespace reloader {

/// What was last accepted as a file's state: 12 bytes, and its name.
struct FileEntry {
  enum class State : std::uint8_t {
    listed,  ///< Known by name only, as of the folder's `listed_at`.
    stamped,
    racy,    ///< Stamped too soon after a write to trust an equal stamp.
    absent,  ///< An executable or library that is expected back.
  };
  Stamp stamp;
  std::uint32_t name_offset : 30;
  State state : 2;

  void accept(const FileInfo& info);
  /// Whether `info` proves that nothing has happened since.
  bool is_current(const FileInfo& info) const;
};

/// The files of one folder, sorted by name and packed. Adding or erasing invalidates entries and names.
class FileTable {
 public:
  std::span<FileEntry> entries() { return entries_; }
  std::span<const FileEntry> entries() const { return entries_; }
  std::size_t size() const { return entries_.size(); }

  /// The name is followed by a NUL.
  std::string_view name(const FileEntry& entry) const { return names_.data() + entry.name_offset; }

  FileEntry* find(std::string_view name);
  /// Finds the entry, or adds one.
  FileEntry& operator[](std::string_view name);
  void erase(std::string_view name);
  /// The position of the first entry that does not sort before `name`.
  std::size_t position_of(std::string_view name) const;

  /// Adds an entry whose name sorts after all others.
  void append(std::string_view name, FileEntry entry = {});
  void shrink_to_fit();

 private:
  std::pmr::vector<FileEntry> entries_{unforked_memory()};
  std::vector<char> names_;
  std::uint32_t erased_ = 0;
};

}  // namespace reloader
