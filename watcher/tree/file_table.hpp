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
    erased,  ///< Only its room is left. It is never handed out.
  };
  Stamp stamp;
  std::uint32_t name_offset : 29;
  State state : 3;

  void accept(const FileInfo& info);
  /// Whether `info` proves that nothing has happened since.
  bool is_current(const FileInfo& info) const;
};

/// The files of one folder, sorted by name and packed. Any call but find() and name() may move entries and
/// names.
///
/// So that one change never shifts a whole large table, new entries gather in a short sorted run behind the
/// rest, and erased ones stay until they are many.
class FileTable {
 public:
  std::span<FileEntry> entries();
  std::size_t size() const { return entries_.size() - erased_; }

  /// The name is followed by a NUL.
  std::string_view name(const FileEntry& entry) const { return names_.data() + entry.name_offset; }

  FileEntry* find(std::string_view name);
  /// Finds the entry, or adds one.
  FileEntry& operator[](std::string_view name);
  void erase(std::string_view name);
  /// The entries from the first that does not sort before `name`.
  std::span<FileEntry> entries_from(std::string_view name);

  /// Fills a new table: adds an entry whose name sorts after all others.
  void append(std::string_view name, FileEntry entry = {});
  void shrink_to_fit();

 private:
  using Entries = std::vector<FileEntry, Unforked<FileEntry>>;
  using Place = Entries::iterator;

  Place lower_bound(Place first, Place last, std::string_view name) const;
  FileEntry* find_even_erased(std::string_view name);
  FileEntry with_name(FileEntry entry, std::string_view name);
  void merge_new_entries();

  Entries entries_;
  std::vector<char> names_;
  std::uint32_t merged_ = 0;  ///< Where the run of new entries begins.
  std::uint32_t erased_ = 0;
};

}  // namespace reloader
