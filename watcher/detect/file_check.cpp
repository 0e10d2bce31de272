#include "watcher/detect/file_check.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "watcher/fs/open_writers.hpp"
#include "watcher/tree/symlinks.hpp"
#include "watcher/tree/watched_path.hpp"

namespace reloader {
namespace {

/// How long a state that editors pass through while saving must last before it is believed.
constexpr Duration kGrace = 50ms;
/// A module that is kept open counts after this long without a write.
constexpr Duration kWriterPatience = 2s;
constexpr std::size_t kRecentFiles = 256;

}  // namespace

void Suspects::raise(const std::string& real, std::optional<FolderEvent::What> event) {
  const TimePoint now = loop_.time();
  const auto [item, is_new] = suspects_.try_emplace(real);
  Suspect& suspect = item->second;
  if (is_new) suspect.raised = suspect.seen_since = now;
  if (event) suspect.hints.add(*event);
  if (is_new || (event && !(suspect.being_written && event == FolderEvent::What::written))) {
    suspect.prodded = now;
    schedule(*item, now);
  }
}

void Suspects::check(Folder& folder, FileEntry& entry, const FileInfo& info) {
  if (entry.is_current(info)) return;
  const std::string_view name = folder.files.name(entry);
  const bool first_sight =
      entry.state == FileEntry::State::listed && info.kind == FileKind::file &&
      (folder.is_polled() || info.changed <= folder.listed_at || info.changed > WallClock::now());
  if (!first_sight) return raise(join_path(folder.path, name));
  if (!suspects_.empty() && suspects_.contains(join_path(folder.path, name))) return;
  entry.accept(info);
  if (entry.state == FileEntry::State::racy && info.size <= kSmallFile)
    contents_.learn(join_path(folder.path, name), info);
}

void Suspects::learn_content(const FileEntry& entry, const std::string& real, const FileInfo& info) {
  if (entry.is_current(info)) contents_.learn(real, info);
}

void Suspects::check_module(const std::string& real) {
  Folder* folder = index_.find(parent_of(real));
  FileEntry* entry = folder != nullptr ? folder->files.find(name_of(real)) : nullptr;
  if (entry == nullptr) return raise(real);
  const FileInfo info = inspect(real, folder->is_foreign());
  check(*folder, *entry, info);
  if (info.size <= kLargestHashedModule) learn_content(*entry, real, info);
}

void Suspects::check_recently_changed() {
  for (const std::string& real : recently_changed_) {
    Folder* folder = index_.find(parent_of(real));
    FileEntry* entry = folder != nullptr && folder->is_polled() ? folder->files.find(name_of(real)) : nullptr;
    if (entry != nullptr) check(*folder, *entry, inspect(real, folder->is_foreign()));
  }
}

void Suspects::take_first_sight(const std::string& real) {
  FileEntry& entry = index_[parent_of(real)].files[name_of(real)];
  if (entry.state != FileEntry::State::listed || suspects_.contains(real)) return;
  const FileInfo info = inspect(real);
  entry.accept(info);
  if (info.size <= kSmallFile) contents_.learn(real, info);
}

bool Suspects::is_wanted(const Folder& folder, std::string_view name) const {
  return (name == ".gitignore" && !folder.views().empty()) || folder.shows_to_anyone(name) ||
         (folder.pins > 0 && !targets_.ending_at(join_path(folder.path, name)).empty());
}

void Suspects::expose_unfinished() {
  for (auto& [real, suspect] : suspects_)
    suspect.hints.exposed = suspect.hints.exposed || suspect.being_written;
}

void Suspects::examine_until(TimePoint deadline) {
  examined_at_ = loop_.time();
  while (has_backlog()) {
    const auto item = suspects_.find(agenda_.begin()->second);
    if (const auto again = examine(item->first, item->second)) {
      schedule(*item, *again);
    } else {
      agenda_.erase({item->second.due, item->first});
      suspects_.erase(item);
    }
    if (loop_.time() >= deadline) return;
  }
}

std::optional<TimePoint> Suspects::next_due() const {
  if (agenda_.empty()) return std::nullopt;
  return agenda_.begin()->first;
}

bool Suspects::any_for(const Audience& audience, const std::function<bool(const OpenQuestion&)>& test) const {
  return std::ranges::any_of(suspects_, [&](const Item& item) {
    const std::string& real = item.first;
    const Folder* folder = index_.find(parent_of(real));

    const auto owns = [&](const Target* target) { return &target->audience() == &audience; };
    return folder != nullptr &&
           (folder->shows_to(audience, name_of(real)) ||
            (item.second.is_new_link && folder->shows_to(audience, name_of(real), true)) ||
            std::ranges::any_of(targets_.ending_at(real), owns)) &&
           test({real, loop_.time() - item.second.raised, item.second.being_written});
  });
}

std::optional<TimePoint> Suspects::examine(const std::string& real, Suspect& suspect) {
  const TimePoint now = loop_.time();
  Folder* folder = index_.find(parent_of(real));
  if (folder == nullptr) return std::nullopt;
  if (folder->queued) return now + 1ms;  // Its rules may be about to change.
  const FileInfo info = folder->is_missing() ? FileInfo() : inspect(real, folder->is_foreign());
  suspect.is_new_link = info.kind == FileKind::link && links_.is_new(*folder, name_of(real));
  if (suspect.is_new_link) {
    if (now < suspect.prodded + kGrace)
      return suspect.prodded + kGrace;  // "ln -f" makes a draft and renames it.
    links_.update(*folder, std::string(name_of(real)), true);
  }
  if (!is_wanted(*folder, name_of(real))) return std::nullopt;
  FileEntry* entry = folder->files.find(name_of(real));
  if (entry != nullptr ? entry->is_current(info) : info.kind != FileKind::file) return std::nullopt;
  if (std::exchange(suspect.seen, info.stamp) != info.stamp) suspect.seen_since = now;

  if (entry != nullptr && info.kind != FileKind::file) {
    suspect.being_written = false;
    if (now < suspect.seen_since + kGrace) return suspect.seen_since + kGrace;
    note_absence(real, *folder, *entry);
    return std::nullopt;
  }

  // A new file may be an editor's temporary one, and an emptied one is probably about to be filled.
  // Linkers set the execute bit last. A difference that was found by looking may still have its events on the
  // way.
  const std::optional<Content> old_content = entry != nullptr ? contents_.find(entry->stamp) : std::nullopt;
  const bool could_be_same = old_content && old_content->size == info.size;
  const bool fleeting = entry == nullptr || (info.size == 0 && !could_be_same) ||
                        (old_content && old_content->executable && !info.executable) ||
                        (!folder->is_polled() && !suspect.hints.any() && entry->stamp != info.stamp);
  if (const auto again = await_rest(real, suspect, *folder, fleeting)) return again;

  const auto content = info.size <= kSmallFile || could_be_same ? read_content(real, info) : std::nullopt;
  if (!content && inspect(real).stamp != info.stamp) return now + 1ms;
  const std::optional<Change::What> change =
      entry == nullptr
          ? Change::What::written
          : Comparison{*entry, old_content, info, content, suspect.hints, folder->listed_at}.verdict();
  FileEntry& accepted = folder->files[name_of(real)];
  contents_.replace(accepted.stamp, info.stamp, content);
  accepted.accept(info);
  if (change)
    report(*folder, {real, real, false, *change, old_content ? old_content->hash : 0,
                     content ? content->hash : 0, suspect.outwaited && suspect.hints.closed});
  return std::nullopt;
}

std::optional<TimePoint> Suspects::await_rest(const std::string& real, Suspect& suspect, const Folder& folder,
                                              bool fleeting) {
  const TimePoint now = loop_.time();
  const Duration still_for = now - suspect.seen_since;
  const Writers writers = find_writers(real);
  const bool has_waited = still_for >= kWriterPatience;
  const bool is_module =
      std::ranges::any_of(targets_.ending_at(real), [](const Target* target) { return target->is_module(); });
  suspect.being_written = writers == Writers::some
                              ? !(is_module && has_waited)
                              : writers == Writers::unknown && suspect.hints.open && !has_waited;
  suspect.outwaited = writers == Writers::some && !suspect.being_written;
  // The lease can stay busy for a moment after the last close event, and polling has no events at all.
  if (suspect.being_written) return now + std::clamp<Duration>((now - suspect.prodded) / 4, 200us, 500ms);

  const bool unseen_writer = folder.is_foreign() || (folder.is_polled() && writers == Writers::unknown);
  if ((fleeting || unseen_writer) && still_for < kGrace && now - suspect.raised < kWriterPatience) {
    return suspect.seen_since + kGrace;
  }
  return std::nullopt;
}

void Suspects::note_absence(const std::string& real, Folder& folder, FileEntry& entry) {
  if (std::ranges::any_of(targets_.ending_at(real),
                          [](const Target* target) { return target->role() == Target::Role::code; })) {
    entry.state = FileEntry::State::absent;
    return;
  }
  folder.files.erase(name_of(real));
  report(folder, {real, real, false, Change::What::removed});
  index_.erase_if_unused(folder);
}

void Suspects::report(Folder& folder, const Change& change) {
  const std::string& real = change.real;
  const auto tell = [&](Audience& audience, std::string path, bool is_module) {
    audience.tell({std::move(path), real, is_module, change.what, change.old_hash, change.hash,
                   change.has_second_writer});
  };
  for (const View& view : folder.views()) {
    if (folder.shows(view, name_of(real))) tell(*view.top->audience, view.path_of(real), false);
  }
  for (const Target* target : targets_.ending_at(real)) {
    if (target->counts(FileKind::file)) tell(target->audience(), target->path(), target->is_module());
  }
  if (name_of(real) == ".gitignore") index_.enqueue(folder);
  if (folder.is_polled() && std::ranges::count(recently_changed_, real) == 0) {
    recently_changed_.push_back(real);
    if (recently_changed_.size() > kRecentFiles) recently_changed_.pop_front();
  }
}

void Suspects::schedule(Item& item, TimePoint due) {
  agenda_.erase({item.second.due, item.first});
  item.second.due = due;
  agenda_.emplace(due, item.first);
}

}  // namespace reloader
