#include "watcher/tree/file_table.hpp"

#include <algorithm>

namespace reloader {

void FileEntry::accept(const FileInfo& info) {
  stamp = info.stamp;
  state = info.is_racy() ? State::racy : State::stamped;
}

bool FileEntry::is_current(const FileInfo& info) const {
  if (info.kind != FileKind::file) return state == State::absent;
  return state == State::stamped && stamp == info.stamp;
}

std::size_t FileTable::position_of(std::string_view name) const {
  const auto found = std::ranges::lower_bound(entries_, name, {},
                                              [this](const FileEntry& entry) { return this->name(entry); });
  return static_cast<std::size_t>(found - entries_.begin());
}

FileEntry* FileTable::find(std::string_view name) {
  const std::size_t at = position_of(name);
  return at < size() && this->name(entries_[at]) == name ? &entries_[at] : nullptr;
}

FileEntry& FileTable::operator[](std::string_view name) {
  if (FileEntry* entry = find(name)) return *entry;
  const auto at = static_cast<std::ptrdiff_t>(position_of(name));
  append(name);
  const FileEntry added = entries_.back();
  std::move_backward(entries_.begin() + at, entries_.end() - 1, entries_.end());
  return *(entries_.begin() + at) = added;
}

void FileTable::erase(std::string_view name) {
  const FileEntry* entry = find(name);
  if (entry == nullptr) return;
  entries_.erase(entries_.begin() + (entry - entries_.data()));
  if (++erased_ <= size()) return;
  FileTable packed;  // Most of names_ is dead by now.
  for (const FileEntry& kept : entries_) packed.append(this->name(kept), kept);
  *this = std::move(packed);
}

void FileTable::append(std::string_view name, FileEntry entry) {
  entry.name_offset = names_.size() & 0x3FFF'FFFFU;  // The limit on files keeps it below that.
  names_.insert(names_.end(), name.begin(), name.end());
  names_.push_back('\0');
  entries_.push_back(entry);
}

void FileTable::shrink_to_fit() {
  entries_.shrink_to_fit();
  names_.shrink_to_fit();
}

}  // namespace reloader
