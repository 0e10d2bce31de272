#include "watcher/detect/poll_scan.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {
namespace {

constexpr std::size_t kFilesToHash = 4096;
constexpr std::uint32_t kLargestHashedAtLeisure = 256 * 1024;
/// Polling may take a tenth of a core, and the audit of folders with events under a thousandth.
constexpr int kPollShare = 10;
constexpr int kAuditShare = 1500;

}  // namespace

void Audit::sweep(Scope scope, Callback done) {
  sweeps_.emplace_back(Lap{scope}, std::move(done));
}

void Audit::take_baseline() {
  baseline_ = Lap();
  newest_ = {};
}

void Audit::tick(Duration period) {
  polled_.budget = index_.has_polled_folders() ? period / kPollShare : 0s;
  with_events_.budget = period / kAuditShare;
  suspects_.check_recently_changed();
}

bool Audit::has_work() const {
  return !sweeps_.empty() || polled_.budget > 0s || with_events_.budget > 0s || baseline_;
}

void Audit::run_until(TimePoint deadline) {
  if (!sweeps_.empty()) {
    if (!advance(sweeps_.front().first, deadline)) return;
    const Callback done = std::move(sweeps_.front().second);
    sweeps_.pop_front();
    done();
  } else if (polled_.budget > 0s) {
    rotate(polled_, deadline);
  } else if (with_events_.budget > 0s) {
    rotate(with_events_, deadline);
  } else if (baseline_ && advance(*baseline_, deadline)) {
    ties_left_ = kFilesToHash;  // Any number of files may share the oldest time.
    baseline_ = baseline_->hashing || newest_.empty() ? std::nullopt : std::optional(Lap{.hashing = true});
  }
}

void Audit::rotate(Rotation& rotation, TimePoint deadline) {
  const TimePoint start = loop_.time();
  if (advance(rotation.lap, std::min(deadline, start + rotation.budget))) {
    rotation = {{rotation.lap.scope}};
  } else {
    rotation.budget -= loop_.time() - start;
  }
}

bool Audit::advance(Lap& lap, TimePoint deadline) {
  for (Folder* folder = index_.first_from(lap.folder); folder != nullptr;) {
    if (lap.folder != folder->path) lap.name.clear();
    const bool in_scope = lap.scope == Scope::all || (lap.scope == Scope::polled) == folder->is_polled();
    if (in_scope && !visit(lap, *folder, deadline)) {
      lap.folder = folder->path;
      return false;
    }
    folder = index_.after(*folder);
    if (folder != nullptr && loop_.time() >= deadline) {
      lap.folder = folder->path;
      lap.name.clear();
      return false;
    }
  }
  return true;
}

bool Audit::visit(Lap& lap, Folder& folder, TimePoint deadline) {
  const Fd opened(::open(folder.path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW));
  if (lap.name.empty()) check_folder(folder, opened);
  if (!opened) return true;
  const bool is_baseline = baseline_ && &lap == &*baseline_;
  std::size_t visited = 0;
  for (FileEntry& entry : folder.files.entries().subspan(folder.files.position_of(lap.name))) {
    const std::string_view name = folder.files.name(entry);
    if (++visited % 16 == 0 && loop_.time() >= deadline) {
      lap.name = name;
      return false;
    }
    const FileInfo info = inspect_at(opened.get(), name.data(), folder.is_foreign());
    suspects_.check(folder, entry, info);
    if (!is_baseline || info.kind != FileKind::file || info.size > kLargestHashedAtLeisure) continue;
    if (!lap.hashing) {
      rank_for_hashing(info.modified);
    } else if (info.modified > newest_.top() || (info.modified == newest_.top() && ties_left_-- > 0)) {
      suspects_.learn_content(entry, join_path(folder.path, name), info);
    }
  }
  return true;
}

void Audit::check_folder(Folder& folder, const Fd& opened) {
  // A folder's own time moves when a name comes or goes, except on some foreign file systems.
  const FileInfo info = opened ? inspect_at(opened.get(), "") : FileInfo();
  const bool names_may_differ =
      !folder.views().empty() && (info.stamp != folder.stamp || folder.is_foreign());
  if (names_may_differ || (info.kind == FileKind::missing) != folder.is_missing()) index_.enqueue(folder);
  links_.check(folder);
}

void Audit::rank_for_hashing(WallTime modified) {
  if (newest_.size() == kFilesToHash && modified <= newest_.top()) return;
  newest_.push(modified);
  if (newest_.size() > kFilesToHash) newest_.pop();
}

}  // namespace reloader
