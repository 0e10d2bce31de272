#include "watcher/comparison.hpp"

namespace reloader {

void Hints::add(FolderEvent::What event) {
  using What = FolderEvent::What;
  wrote = wrote || event == What::written || event == What::arrived;
  attributes = attributes || event == What::attributes;
  open = event == What::written || (open && event == What::attributes);
}

bool is_change(const FileEntry& before, const FileInfo& now, ContentHash hash, const Hints& hints,
               WallTime listed_at) {
  const bool only_attributes = hints.attributes && !hints.wrote;
  if (before.state == FileEntry::State::listed) return !only_attributes || now.stamp.modified >= listed_at;

  const bool time_moved = now.stamp.modified != before.stamp.modified;
  if (hash == kUnknownHash || before.hash == kUnknownHash) {
    if (now.stamp == before.stamp) return hints.wrote;
    return !only_attributes || time_moved || now.stamp.size != before.stamp.size ||
           now.executable != before.executable;
  }
  if (hash != before.hash) return true;

  // The same bytes count only after a touch. A copy that closes the file and then gives it the original's
  // older time looks like one, but is the end of a save.
  const bool ends_a_copy = now.stamp.modified < before.stamp.modified &&
                           std::chrono::abs(now.changed - before.stamp.modified) < 100ms;
  return time_moved && !hints.wrote && !ends_a_copy && before.state != FileEntry::State::absent;
}

void learn_hash(FileEntry& entry, const std::string& real, const FileInfo& info) {
  if (entry.hash == kUnknownHash && info.kind == FileKind::file && entry.is_current(info)) {
    entry.hash = hash_file(real, info);
  }
}

}  // namespace reloader
