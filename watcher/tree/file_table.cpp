#include "watcher/tree/file_table.hpp"

#include <algorithm>
#include <utility>

namespace reloader {

void FileEntry::accept(const FileInfo& info) {
  stamp = info.stamp;
  state = info.is_racy() ? State::racy : State::stamped;
}

bool FileEntry::is_current(const FileInfo& info) const {
  if (info.kind != FileKind::file) return state == State::absent;
  return state == State::stamped && stamp == info.stamp;
}

std::span<FileEntry> FileTable::entries() {
  merge_new_entries();
  if (erased_ == 0) return entries_;
  FileTable packed;
  for (const FileEntry& entry : entries_) {
    if (entry.state != FileEntry::State::erased) packed.append(name(entry), entry);
  }
  *this = std::move(packed);
  return entries_;
}

std::span<FileEntry> FileTable::entries_from(std::string_view name) {
  entries();
  return {lower_bound(entries_.begin(), entries_.end(), name), entries_.end()};
}

FileEntry* FileTable::find(std::string_view name) {
  FileEntry* entry = find_even_erased(name);
  return entry != nullptr && entry->state != FileEntry::State::erased ? entry : nullptr;
}

FileEntry& FileTable::operator[](std::string_view name) {
  if (FileEntry* entry = find_even_erased(name)) {
    if (entry->state != FileEntry::State::erased) return *entry;
    --erased_;
    entry->stamp = {};
    entry->state = FileEntry::State::listed;
    return *entry;
  }
  if (const std::size_t added = entries_.size() - merged_; added * added > entries_.size())
    merge_new_entries();
  return *entries_.insert(lower_bound(entries_.begin() + merged_, entries_.end(), name), with_name({}, name));
}

void FileTable::erase(std::string_view name) {
  FileEntry* entry = find(name);
  if (entry == nullptr) return;
  entry->state = FileEntry::State::erased;
  ++erased_;
  if (erased_ > size()) entries();
}

void FileTable::append(std::string_view name, FileEntry entry) {
  entries_.push_back(with_name(entry, name));
  ++merged_;
}

FileTable::Place FileTable::lower_bound(Place first, Place last, std::string_view name) const {
  return std::partition_point(first, last, [&](const FileEntry& entry) { return this->name(entry) < name; });
}

FileEntry* FileTable::find_even_erased(std::string_view name) {
  const auto middle = entries_.begin() + merged_;
  for (const auto& [first, last] : {std::pair(entries_.begin(), middle), std::pair(middle, entries_.end())}) {
    if (const auto found = lower_bound(first, last, name); found != last && this->name(*found) == name)
      return &*found;
  }
  return nullptr;
}

FileEntry FileTable::with_name(FileEntry entry, std::string_view name) {
  entry.name_offset = names_.size() & 0x1FFF'FFFFU;  // The limit on files keeps it below that.
  names_.insert(names_.end(), name.begin(), name.end());
  names_.push_back('\0');
  return entry;
}

/// From the back, with one search for each new entry where std::merge would compare every name.
void FileTable::merge_new_entries() {
  if (merged_ == entries_.size()) return;  // Any write would copy a page that the keeper shares.
  auto unmoved_end = entries_.begin() + merged_;
  auto filled = entries_.end();
  for (std::vector<FileEntry> added(unmoved_end, filled); !added.empty(); added.pop_back()) {
    const auto place = lower_bound(entries_.begin(), unmoved_end, name(added.back()));
    filled = std::move_backward(place, std::exchange(unmoved_end, place), filled);
    *--filled = added.back();
  }
  merged_ = static_cast<std::uint32_t>(entries_.size());
}

void FileTable::shrink_to_fit() {
  entries_.shrink_to_fit();
  names_.shrink_to_fit();
}

}  // namespace reloader
