#include "watcher/detect/file_check.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "watcher/detect/comparison.hpp"
#include "watcher/fs/open_writers.hpp"

namespace reloader {
namespace {

/// How long a state that editors pass through while saving must last before it is believed.
constexpr Duration kGrace = 50ms;
/// A module that is kept open counts after this long without a write.
constexpr Duration kWriterPatience = 2s;
constexpr std::size_t kRecentFiles = 256;

}  // namespace

void FileCheck::run_until(TimePoint deadline) {
  ran_at_ = loop_.time();
  while (has_backlog()) {
    auto& item = pending_.next();
    ++examined_;
    if (const auto again = examine(item.first, item.second)) {
      pending_.put_off(item, *again);
    } else {
      pending_.remove(item);
    }
    if (loop_.time() >= deadline) return;
  }
}

bool FileCheck::has_backlog() const {
  const auto due = pending_.next_due();
  return due && *due <= ran_at_;
}

bool FileCheck::any_for(const Audience& audience, const QuestionTest& test) const {
  return std::ranges::any_of(pending_.all(), [&](const auto& item) {
    const std::string& real = item.first;
    const std::string_view name = name_of(real);
    const Folder* folder = index_.find(parent_of(real));
    const auto owns = [&](const WatchedPath* path) { return &path->audience() == &audience; };
    const auto holds = [&](const WatchedPath* holder) {
      return owns(holder) && (holder->names().files.contains(name) || holder->names().seeks(name));
    };
    return folder != nullptr &&
           (folder->shows_to(audience, name) ||
            (item.second.is_new_link && folder->shows_to(audience, name, true)) ||
            std::ranges::any_of(paths_.ending_at(real), owns) ||
            std::ranges::any_of(paths_.holders_of(*folder), holds)) &&
           test({real, loop_.time() - item.second.added, item.second.being_written});
  });
}

std::optional<TimePoint> FileCheck::examine(const std::string& real, PendingFile& file) {
  const TimePoint now = loop_.time();
  Folder* folder = index_.find(parent_of(real));
  if (folder == nullptr) return std::nullopt;
  if (folder->queued) return now + 1ms;  // Its rules may be about to change.
  const FileInfo info = folder->is_missing() ? FileInfo() : inspect(real, folder->is_foreign());
  file.is_new_link = info.kind == FileKind::link && links_.is_new(*folder, name_of(real));
  const bool is_sought = (info.kind == FileKind::link || info.kind == FileKind::folder) &&
                         paths_.is_sought(*folder, name_of(real));
  // "ln -f" makes a draft and renames it, as installers do with folders.
  if ((file.is_new_link || is_sought) && now < file.prodded + kGrace) return file.prodded + kGrace;
  if (file.is_new_link) links_.update(*folder, std::string(name_of(real)), true);
  if (is_sought) tell_holders(*folder, {real, real, Change::What::created});

  if (!paths_.is_wanted(*folder, name_of(real))) return std::nullopt;
  FileEntry* entry = folder->files.find(name_of(real));
  if (entry != nullptr ? entry->is_current(info) : info.kind != FileKind::file) return std::nullopt;
  if (std::exchange(file.seen, info.stamp) != info.stamp) file.seen_since = now;
  if (info.kind == FileKind::file || entry == nullptr) return examine_file(real, file, *folder, info);

  file.being_written = false;
  if (now < file.seen_since + kGrace) return file.seen_since + kGrace;
  note_absence(real, *folder, *entry);
  return std::nullopt;
}

std::optional<TimePoint> FileCheck::examine_file(const std::string& real, PendingFile& file, Folder& folder,
                                                 const FileInfo& info) {
  // A new file may be an editor's temporary one, and an emptied one is probably about to be filled.
  // Linkers set the execute bit last. A difference that was found by looking may still have its events on the
  // way.
  const FileEntry* entry = folder.files.find(name_of(real));
  const std::optional<Content> old_content = entry != nullptr ? contents_.find(entry->stamp) : std::nullopt;
  const bool could_be_same = old_content && old_content->size == info.size;
  const bool fleeting = entry == nullptr || (info.size == 0 && !could_be_same) ||
                        (old_content && old_content->executable && !info.executable) ||
                        (!folder.is_polled() && !file.hints.any() && entry->stamp != info.stamp);
  if (const auto again = await_rest(real, file, folder, fleeting)) return again;

  const auto content = info.size <= kSmallFile || could_be_same ? read_content(real, info) : std::nullopt;
  if (!content && inspect(real).stamp != info.stamp) return loop_.time() + 1ms;
  const std::optional<Change::What> what =
      entry == nullptr
          ? Change::What::created
          : Comparison{*entry, old_content, info, content, file.hints, folder.listed_at}.verdict();
  const bool was_stamped = entry != nullptr && entry->state != FileEntry::State::listed;
  const auto old_stamp = was_stamped ? std::optional(entry->stamp) : std::nullopt;
  FileEntry& accepted = folder.files[name_of(real)];
  contents_.replace(accepted.stamp, info.stamp, content);
  accepted.accept(info);
  if (!what) return std::nullopt;
  report(folder, {.path = real,
                  .real = real,
                  .what = *what,
                  .old_hash = old_content ? old_content->hash : 0,
                  .hash = content ? content->hash : 0,
                  .old_stamp = old_stamp,
                  .has_second_writer = file.outwaited && file.hints.closed,
                  .shared_stamp = info.has_other_names ? std::optional(info.stamp) : std::nullopt,
                  .was_moved_here = file.hints.wrote && !file.hints.closed && !file.outwaited,
                  .heard = file.heard});
  return std::nullopt;
}

std::optional<TimePoint> FileCheck::await_rest(const std::string& real, PendingFile& file,
                                               const Folder& folder, bool fleeting) {
  const TimePoint now = loop_.time();
  const Duration still_for = now - file.seen_since;
  const Writers writers = find_writers(real);
  const bool has_waited = still_for >= kWriterPatience;
  const bool is_module =
      std::ranges::any_of(paths_.ending_at(real), [](const WatchedPath* path) { return path->is_module(); });
  file.being_written = writers == Writers::some
                           ? !(is_module && has_waited)
                           : writers == Writers::unknown && file.hints.open && !has_waited;
  file.outwaited = writers == Writers::some && !file.being_written;
  // The lease can stay busy for a moment after the last close event, and polling has no events at all.
  if (file.being_written) return now + std::clamp<Duration>((now - file.prodded) / 4, 200us, 500ms);

  const bool unseen_writer = folder.is_foreign() || (folder.is_polled() && writers == Writers::unknown);
  if ((fleeting || unseen_writer) && still_for < kGrace && now - file.added < kWriterPatience) {
    return file.seen_since + kGrace;
  }
  return std::nullopt;
}

void FileCheck::note_absence(const std::string& real, Folder& folder, FileEntry& entry) {
  if (std::ranges::any_of(paths_.ending_at(real),
                          [](const WatchedPath* path) { return path->role() == WatchedPath::Role::code; })) {
    entry.state = FileEntry::State::absent;
    return;
  }
  folder.files.erase(name_of(real));
  report(folder, {real, real, Change::What::removed});
  index_.erase_if_unused(folder);
}

void FileCheck::report(Folder& folder, const Change& change) {
  const std::string& real = change.real;
  const auto tell = [&](Audience& audience, std::string path, bool is_module) {
    Change told = change;
    told.path = std::move(path);
    told.is_module = is_module;
    told.is_in_tree = !is_module;
    audience.tell(std::move(told));
  };
  for (const View& view : folder.views()) {
    if (folder.shows(view, name_of(real))) tell(*view.top->audience, view.path_of(real), false);
  }
  for (const WatchedPath* path : paths_.ending_at(real)) {
    if (path->counts(FileKind::file)) tell(path->audience(), path->path(), path->is_module());
  }
  tell_holders(folder, change);
  if (name_of(real) == ".gitignore") index_.enqueue(folder);
  if (!folder.is_polled()) return;
  std::erase(recently_changed_, real);
  recently_changed_.push_back(real);
  if (recently_changed_.size() > kRecentFiles) recently_changed_.pop_front();
}

void FileCheck::tell_holders(const Folder& folder, const Change& change) const {
  const std::string name(name_of(change.real));
  for (const WatchedPath* holder : paths_.holders_of(folder)) {
    NamesInFolder& names = holder->names();
    const bool has_arrived = change.what != Change::What::removed && names.seeks(name);
    if (has_arrived) names.note_arrival(name);
    if (!has_arrived && !names.files.contains(name)) continue;
    Change told = change;
    told.path = join_path(holder->path(), name);
    holder->audience().tell(std::move(told));
  }
}

}  // namespace reloader
