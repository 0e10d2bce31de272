#include "watcher/detect/poll_scan.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {
namespace {

constexpr std::size_t kFilesToHash = 4096;
constexpr std::uint32_t kLargestHashedAtLeisure = 256 * 1024;
/// Polling may take a tenth of a core, and the scan of folders with events under a thousandth.
constexpr int kPollShare = 10;
constexpr int kWithEventsShare = 1500;
constexpr Duration kBusy = 1s;

}  // namespace

std::uint64_t PollScan::sweep(Scope scope) {
  sweeps_.push_back({scope});
  return swept_ + sweeps_.size();
}

void PollScan::poll(const std::string& real) {
  Folder* folder = index_.find(parent_of(real));
  FileEntry* entry = folder != nullptr && folder->is_polled() ? folder->files.find(name_of(real)) : nullptr;
  if (entry != nullptr) check_file(*folder, *entry, inspect(real, folder->is_foreign()));
}

void PollScan::take_baseline() {
  baseline_ = Lap();
  newest_ = {};
}

void PollScan::tick(Duration period) {
  polled_.budget = index_.has_polled_folders() ? period / kPollShare : 0s;
  with_events_.budget = period / kWithEventsShare;
}

bool PollScan::has_work() const {
  return !sweeps_.empty() || polled_.budget > 0s || with_events_.budget > 0s || baseline_;
}

void PollScan::run_until(TimePoint deadline) {
  if (!sweeps_.empty()) {
    if (!advance(sweeps_.front(), deadline)) return;
    sweeps_.pop_front();
    ++swept_;
  } else if (polled_.budget > 0s) {
    rotate(polled_, deadline);
  } else if (with_events_.budget > 0s) {
    rotate(with_events_, deadline);
  } else if (baseline_ && advance(*baseline_, deadline)) {
    ties_left_ = kFilesToHash;  // Any number of files may share the oldest time.
    baseline_ = baseline_->hashing || newest_.empty() ? std::nullopt : std::optional(Lap{.hashing = true});
  }
}

void PollScan::rotate(Rotation& rotation, TimePoint deadline) {
  const TimePoint start = loop_.time();
  if (advance(rotation.lap, std::min(deadline, start + rotation.budget))) {
    rotation = {{rotation.lap.scope}};
  } else {
    rotation.budget -= loop_.time() - start;
  }
}

bool PollScan::advance(Lap& lap, TimePoint deadline) {
  for (Folder* folder = index_.first_from(lap.folder); folder != nullptr;) {
    if (lap.folder != folder->path) lap = {lap.scope, lap.hashing};
    const bool in_scope = lap.scope == Scope::all || (lap.scope == Scope::polled) == folder->is_polled() ||
                          folder->is_missing();
    if (in_scope && !visit(lap, *folder, deadline)) {
      lap.folder = folder->path;
      return false;
    }
    folder = index_.after(*folder);
    if (folder != nullptr && loop_.time() >= deadline) {
      lap = {lap.scope, lap.hashing, folder->path};
      return false;
    }
  }
  return true;
}

bool PollScan::visit(Lap& lap, Folder& folder, TimePoint deadline) {
  if (!lap.at_links && !visit_files(lap, folder, deadline)) return false;
  if (!std::exchange(lap.at_links, true)) lap.name.clear();
  const auto rest = links_.check(folder, lap.name, [&] { return loop_.time() >= deadline; });
  lap.name = rest.value_or("");
  return !rest;
}

bool PollScan::visit_files(Lap& lap, Folder& folder, TimePoint deadline) {
  const Fd opened(::open(folder.path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW));
  if (lap.name.empty()) check_folder(lap, folder, opened);
  if (!opened) return true;
  const bool is_baseline = baseline_ && &lap == &*baseline_;
  std::size_t visited = 0;
  for (FileEntry& entry : folder.files.entries_from(lap.name)) {
    const std::string_view name = folder.files.name(entry);
    if (++visited % 16 == 0 && loop_.time() >= deadline) {
      lap.name = name;
      return false;
    }
    const FileInfo info = inspect_at(opened.get(), name.data(), folder.is_foreign());
    check_file(folder, entry, info);
    if (!is_baseline || info.kind != FileKind::file || info.size > kLargestHashedAtLeisure) continue;
    if (!lap.hashing) {
      rank_for_hashing(info.modified);
    } else if (info.modified > newest_.top() || (info.modified == newest_.top() && ties_left_-- > 0)) {
      if (entry.is_current(info)) contents_.learn(join_path(folder.path, name), info);
    }
  }
  return true;
}

void PollScan::check_folder(const Lap& lap, Folder& folder, const Fd& opened) {
  // A folder's own time moves when a name comes or goes, except on some foreign file systems.
  const FileInfo info = opened ? inspect_at(opened.get(), "") : FileInfo();
  const std::vector<WatchedPath*> holders = paths_.holders_of(folder);
  // Events keep up with a busy folder, and listing a large one again and again would stall the loop.
  const bool can_wait =
      lap.scope == Scope::with_events && std::chrono::abs(WallClock::now() - info.changed) < kBusy;
  const bool names_may_differ = !can_wait && (!folder.views().empty() || !holders.empty()) &&
                                (info.stamp != folder.stamp || folder.is_foreign());
  if (names_may_differ || (info.kind == FileKind::missing) != folder.is_missing()) index_.enqueue(folder);
  for (WatchedPath* holder : holders) holder->follow_if_in_doubt();
}

void PollScan::check_file(Folder& folder, FileEntry& entry, const FileInfo& info) {
  if (entry.is_current(info)) return;
  const std::string_view name = folder.files.name(entry);
  const bool first_sight =
      entry.state == FileEntry::State::listed && info.kind == FileKind::file &&
      (folder.is_polled() || info.changed <= folder.listed_at || info.changed > WallClock::now());
  if (!first_sight) return pending_.add(join_path(folder.path, name));
  if (!pending_.all().empty() && pending_.contains(join_path(folder.path, name))) return;
  entry.accept(info);
  if (entry.state == FileEntry::State::racy && info.size <= kSmallFile)
    contents_.learn(join_path(folder.path, name), info);
}

void PollScan::rank_for_hashing(WallTime modified) {
  if (newest_.size() == kFilesToHash && modified <= newest_.top()) return;
  newest_.push(modified);
  if (newest_.size() > kFilesToHash) newest_.pop();
}

}  // namespace reloader
