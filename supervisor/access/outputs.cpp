#include "supervisor/access/outputs.hpp"

#include <unistd.h>

#include <algorithm>

#include "loop/base/path.hpp"
#include "supervisor/access/file_kinds.hpp"
#include "supervisor/process/procfs.hpp"
#include "watcher/fs/open_writers.hpp"

namespace reloader {
namespace {

/// A writer that is killed in mid-call never says that it has finished.
constexpr Duration kLongestCall = 1s;
constexpr Duration kLongestRetry = 50ms;
constexpr std::size_t kMostEverWritten = 2'000'000;

/// Nobody reports a close. A file that is found closed is the writer's if it was last changed this soon after
/// it was last known to be open.
Duration longest_unseen_write(std::string_view real) {
  return is_source(real) ? 2 * kLongestRetry : 1s;
}

/// The ctime is no guide: a further hard link moves it. So does all that happens inside a folder.
bool is_unwritten_since(const FileInfo& left, const FileInfo& now) {
  return now.kind == left.kind && now.inode == left.inode &&
         (now.kind == FileKind::folder || now.stamp.shape == left.stamp.shape);
}

/// A claim is closed with a look at the file, which may already show writes whose reports are still to be
/// read.
bool is_covered_by(const FileInfo& left, const FileInfo& earlier) {
  return earlier.inode == left.inode && earlier.changed <= left.changed;
}

std::uint64_t digest_of(const void* service, std::string_view real) {
  return hash_text(real, reinterpret_cast<std::uintptr_t>(service));
}

}  // namespace

void Outputs::note(const Access& access, Writer writer) {
  using shim::Kind;
  const std::string& real = access.path;
  if (access.kind == Kind::will_write) return announce(access, writer);
  if (access.kind == Kind::read && access.file.size > 0 && is_settings(real)) close_as_read(access);
  if (access.kind < Kind::will_write) return;
  if (const auto known = claims_.find(real); known != claims_.end()) {
    known->second.announced.reset();
  }
  if (access.kind == Kind::gave_up) return;
  const bool is_through_link =
      access.kind == Kind::opened && claims_.contains(real) && claims_[real].left.kind == FileKind::link;
  if (is_through_link) return record(real_path_or_same(real), writer, access.file, true);
  // A file that is renamed while it is open is still being written.
  record(real, writer, access.file,
         access.kind == Kind::opened || (access.kind == Kind::renamed_to && !is_source(real)));
  claims_[real].has_moved_a_folder = access.kind != Kind::opened && (access.kind == Kind::renamed_to ||
                                                                     access.file.kind == FileKind::missing);
}

void Outputs::claim_open_files(const std::vector<pid_t>& processes, Writer writer) {
  for (const pid_t pid : processes) {
    for (const std::string& real : procfs::files_written_by(pid)) {
      if (watcher_.is_watched(real)) claim(real, writer);
    }
  }
}

void Outputs::claim_piped_output() {
  if (!output_readers_) output_readers_ = procfs::readers_of_our_output();
  claim_open_files(*output_readers_, {nullptr, false});
  claim_open_files({::getpid()}, {nullptr, false});
}

void Outputs::claim(const std::string& real, Writer writer) {
  record(real, writer, inspect(real), true);
}

std::optional<Writer> Outputs::writer_of(const std::string& real) {
  if (claims_.empty()) return std::nullopt;
  const auto found = claims_.find(real);
  if (found == claims_.end()) return mover_of(real, inspect(real));
  Claim& claim = found->second;
  close_if_done(real, claim);
  if (claim.is_open || (claim.announced && loop_.time() - *claim.announced < kLongestCall))
    return claim.writer;
  const FileInfo info = inspect(real);
  return claim.is_made && is_unwritten_since(claim.left, info) ? claim.writer : mover_of(real, info);
}

std::optional<Writer> Outputs::settle(const Change& change, std::optional<Writer> last_writer) {
  const std::optional<Writer> writer = change.has_second_writer ? std::nullopt : last_writer;
  const auto found = claims_.find(change.real);
  if (found == claims_.end()) return writer;
  Claim& claim = found->second;
  if (!last_writer) claim.is_made = false;  // For good, even if someone puts the same file back.
  if (!writer) return std::nullopt;
  // A formatter can rewrite a source before the save that it has overwritten was noticed.
  const auto overwritten = std::exchange(claim.overwritten, std::nullopt);
  if (overwritten && change.old_stamp && overwritten != change.old_stamp)
    claim.hides_a_save_at = change.old_stamp;
  return change.old_stamp && claim.hides_a_save_at == change.old_stamp ? std::nullopt : writer;
}

bool Outputs::has_written(const void* service, std::string_view real) const {
  return ever_written_.contains(digest_of(service, real));
}

std::vector<std::string> Outputs::written_since(WallTime time, Writer writer) {
  std::vector<std::string> paths;
  for (const auto& [real, claim] : claims_) {
    if (claim.writer == writer && claim.time >= time && claim.left.kind == FileKind::file)
      paths.push_back(real);
  }
  std::erase_if(paths, [&](const std::string& real) { return writer_of(real) != writer; });
  return paths;
}

void Outputs::announce(const Access& access, Writer writer) {
  forget_old_claims();
  Claim& claim = claims_[access.path];
  const FileInfo& before = access.file;
  const bool is_own =
      claim.is_made &&
      (claim.is_open ? before.changed <= claim.time + longest_unseen_write(access.path)
                     : is_unwritten_since(claim.left, before) || is_covered_by(claim.left, before));
  if (!is_own && before.kind == FileKind::file && is_source(access.path)) claim.overwritten = before.stamp;
  if (!claim.is_made) claim.writer = writer;
  if (before.kind == FileKind::link && !is_own) {
    claim.left = before;
    claim.is_made = false;
  }
  claim.announced = loop_.time();
}

void Outputs::record(const std::string& real, Writer writer, const FileInfo& left, bool is_open) {
  if (ever_written_.size() >= kMostEverWritten) ever_written_.clear();
  ever_written_.insert(digest_of(writer.service, real));
  Claim& claim = claims_[real];
  claim.writer = writer;
  claim.left = left;
  // A report may be read late. But opening a file without truncating it leaves no time on it.
  const bool is_fresh = left.kind == FileKind::file && left.size == 0 && is_open;
  claim.time = is_fresh && is_source(real) ? left.changed : WallClock::now();
  claim.is_made = true;
  claim.is_open = is_open && left.kind == FileKind::file;
  if (!claim.is_open || !watcher_.is_watched(real)) return;
  open_.insert(real);
  close_if_done(real, claim);
  retry_after_ = 2ms;
  if (!open_.empty()) retry_.call_later(retry_after_, [this] { retry_open_claims(); });
}

void Outputs::close_if_done(const std::string& real, Claim& claim) {
  const bool has_writers = claim.is_open && find_writers(real) == Writers::some;
  const FileInfo info = claim.is_open ? inspect(real) : FileInfo();
  const bool is_same_file = claim.is_open && info.inode == claim.left.inode;
  if (is_same_file && has_writers) {
    claim.time = WallClock::now();
    return;
  }
  if (is_same_file && info.changed <= claim.time + longest_unseen_write(real)) claim.left = info;
  claim.is_open = false;
  open_.erase(real);
}

/// Who reads back the settings that they have made is done with them, so the next write is someone else's.
void Outputs::close_as_read(const Access& access) {
  const auto found = claims_.find(access.path);
  if (found == claims_.end() || !found->second.is_open || open_.contains(access.path) ||
      find_writers(access.path) == Writers::some)
    return;
  found->second.left = access.file;
  found->second.is_open = false;
}

void Outputs::retry_open_claims() {
  for (const std::string& real : std::vector(open_.begin(), open_.end())) close_if_done(real, claims_[real]);
  retry_after_ = std::min(2 * retry_after_, kLongestRetry);
  if (!open_.empty()) retry_.call_later(retry_after_, [this] { retry_open_claims(); });
}

/// Who has brought or taken away `real` by renaming a folder above it.
std::optional<Writer> Outputs::mover_of(const std::string& real, const FileInfo& info) const {
  WallTime latest = info.changed;  // Of all that lies between: what someone moves in later has a newer ctime.
  for (std::string folder(parent_of(real)); folder != "/"; folder = std::string(parent_of(folder))) {
    const auto found = claims_.find(folder);
    const FileInfo now = info.kind == FileKind::missing ? FileInfo() : inspect(folder);
    if (found != claims_.end()) {
      const Claim& claim = found->second;
      const bool is_under_way = claim.announced && loop_.time() - *claim.announced < kLongestCall &&
                                claim.left.kind != FileKind::link;
      const bool took_it = info.kind == FileKind::missing && WallClock::now() - claim.time < kLongestCall;
      const bool brought_it = claim.left.kind == FileKind::folder && now.inode == claim.left.inode &&
                              latest <= claim.left.changed;
      if (is_under_way || (claim.has_moved_a_folder && (took_it || brought_it))) return claim.writer;
    }
    latest = std::max(latest, now.changed);
  }
  return std::nullopt;
}

void Outputs::forget_old_claims() {
  if (claims_.size() < most_claims_) return;
  const WallTime recent = WallClock::now() - 30s;
  std::erase_if(claims_,
                [&](const auto& item) { return item.second.time < recent && !open_.contains(item.first); });
  most_claims_ = std::max(most_claims_, 2 * claims_.size());
}

}  // namespace reloader
