#include "watcher/tree/pending_files.hpp"

namespace reloader {

void Hints::add(FolderEvent::What event) {
  using What = FolderEvent::What;
  wrote = wrote || event == What::written || event == What::arrived;
  attributes = attributes || event == What::attributes;
  closed = closed || event == What::closed;
  open = event == What::written || (open && event == What::attributes);
}

void PendingFiles::add(const std::string& real, std::optional<FolderEvent::What> event) {
  const TimePoint now = loop_.time();
  const auto [item, is_new] = files_.try_emplace(real);
  PendingFile& file = item->second;
  if (is_new) file.added = file.seen_since = now;
  if (event) {
    file.hints.add(*event);
    file.heard = {file.heard ? file.heard->first : now, now};
  }
  if (is_new || (event && !(file.being_written && event == FolderEvent::What::written))) {
    file.prodded = now;
    put_off(*item, now);
  }
}

void PendingFiles::note_rename(const std::string& real, std::uint32_t rename) {
  TimePoint& first = files_.at(real).heard->first;
  if (last_rename_.first == rename) first = std::min(first, last_rename_.second);
  last_rename_ = {rename, first};
}

void PendingFiles::add_as_replaced(const std::string& real) {
  add(real, FolderEvent::What::arrived);
  files_.at(real).heard.reset();
}

std::optional<TimePoint> PendingFiles::next_due() const {
  if (agenda_.empty()) return std::nullopt;
  return agenda_.begin()->first;
}

void PendingFiles::put_off(Files::value_type& file, TimePoint due) {
  agenda_.erase({file.second.due, file.first});
  file.second.due = due;
  agenda_.emplace(due, file.first);
}

void PendingFiles::remove(const Files::value_type& file) {
  agenda_.erase({file.second.due, file.first});
  files_.erase(files_.find(file.first));
}

void PendingFiles::expose_unfinished() {
  for (auto& [real, file] : files_) file.hints.exposed = file.hints.exposed || file.being_written;
}

}  // namespace reloader
