#include "supervisor/access/authorship.hpp"

#include "supervisor/access/file_kinds.hpp"
#include "watcher/fs/listing.hpp"
#include "watcher/fs/mounts.hpp"

namespace reloader {

void Authorship::on_spawn() {
  catch_up();
  evidence_.start_over(loop_.time());
  count_timer_.call_later(evidence_.next_count_in(loop_.time()), [this] { catch_up(); });
  tracked_.reset();
  has_ended_ = false;
  const FileSystem system = file_system_of(open_folder(jobs_.inputs().places().project_root).get());
  counts_disk_writes_ = system.has_disk && system.kind == FileSystem::Kind::local;
}

void Authorship::catch_up() {
  watching_.tracer.drain();
  count_writes();
}

void Authorship::count_writes() {
  if (!jobs_.keeper() || jobs_.sees_all_of(JobKind::child)) return;
  count_timer_.call_later(evidence_.next_count_in(loop_.time()), [this] { catch_up(); });
  const TimePoint began = loop_.time();
  std::vector<pid_t> pids = jobs_.processes();
  pids.push_back(*jobs_.keeper());  // It has the counts of those that have ended.
  std::uint64_t total = 0;
  for (const pid_t pid : pids) {
    const procfs::BytesWritten written = procfs::bytes_written_by(pid);
    total += counts_disk_writes_ ? written.to_disk : written.anywhere;
  }
  watching_.watcher.hear_events();
  evidence_.note_count(total, began, loop_.time());
}

void Authorship::on_end() {
  if (std::exchange(has_ended_, true)) return;
  watching_.watcher.hear_events();
  if (!jobs_.sees_all_of(JobKind::child)) evidence_.note_end(loop_.time());
}

/// A job announces a write before it makes it. So if a look at the file has found one that nobody claims, the
/// claim may be among the reports that have come since they were last read.
std::optional<Writer> Authorship::last_writer_of(const std::string& real) {
  constexpr int kMostLooks = 16;  // A busy job always has more to report.
  std::optional<Writer> writer = watching_.outputs.writer_of(real);
  for (int looks = 1; !writer && watching_.tracer.has_unread() && looks < kMostLooks; ++looks) {
    watching_.tracer.drain();
    writer = watching_.outputs.writer_of(real);
  }
  return writer;
}

Authorship::Finding Authorship::author_of(const Change& change) {
  if (const std::optional<Writer> writer = watching_.outputs.settle(change, last_writer_of(change.real))) {
    const bool is_own = writer->service == &jobs_ || writer->service == nullptr;
    if (writer->is_build) return {is_own ? Author::own_build : Author::other_build};
    return {is_own ? Author::own_child : Author::other_child};
  }
  if (jobs_.sees_all_of(JobKind::child) || !change.is_in_tree) return {Author::person};
  const auto could_be_a_persons = [&] {
    return change.is_module || jobs_.inputs().has(change) || is_source(change.real) ||
           is_among_tracked(change.real);
  };
  const FileInfo file = inspect(change.real);
  const TimePoint modified = loop_.time() - (WallClock::now() - file.modified);
  const auto finding = evidence_.weigh({change, file.size, could_be_a_persons, modified}, loop_.time());
  if (finding == WriteEvidence::Finding::child) return {Author::own_child};
  return {Author::person, finding == WriteEvidence::Finding::perhaps_child};
}

bool Authorship::is_kept_open_by_child(const std::string& real) {
  const auto is_claimed = [&] {
    const std::optional<Writer> writer = watching_.outputs.writer_of(real);
    return writer && !writer->is_build;
  };
  if (!is_claimed() && loop_.time() - looked_at_open_files_ > 50ms) {
    looked_at_open_files_ = loop_.time();
    claim_open_files();
    watching_.outputs.claim_piped_output();
  }
  return is_claimed();
}

void Authorship::claim_open_files() {
  if (!jobs_.sees_all_of(JobKind::child))
    watching_.outputs.claim_open_files(jobs_.processes(), {&jobs_, false});
}

bool Authorship::is_among_tracked(const std::string& real) {
  if (!tracked_) {
    const std::optional<WorkTree> tree = find_work_tree(jobs_.inputs().places().project_root);
    if (!tree) return false;
    tracked_.emplace(tree->top);
  }
  return tracked_->has_sibling_of(real);
}

}  // namespace reloader
