#include "supervisor/changes/authorship.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "supervisor/process/procfs.hpp"

namespace reloader {

void Authorship::trace_child(Environment& environment, Tracer::ReadHandler on_read) {
  child_tracer_.emplace(loop_, child_, std::move(on_read)).instrument(environment);
}

void Authorship::trace_build(Environment& environment) {
  if (!build_tracer_) build_tracer_.emplace(loop_, build_);
  build_tracer_->instrument(environment);
}

void Authorship::catch_up() {
  if (child_tracer_) child_tracer_->drain();
  for (Authorship* author : watching_.authors) {
    if (author->build_tracer_) author->build_tracer_->drain();
  }
}

void Authorship::claim_open_files(const std::vector<pid_t>& processes, bool stopping) {
  for (const pid_t pid : processes) {
    for (const auto& [path, appends] : procfs::files_written_by(pid)) {
      if (!watching_.watcher.is_watched(path)) continue;
      // Any other file may be one that this service generates for another.
      (appends || stopping ? watching_.logs : child_).claim(path);
    }
  }
}

void Authorship::claim_piped_output() {
  if (!output_readers_) output_readers_ = procfs::readers_of_our_output();
  claim_open_files(*output_readers_, true);
}

Authorship::Author Authorship::author_of(const std::string& real) {
  if (build_.explains(real)) return Author::build;
  if (child_.explains(real) || watching_.logs.explains(real)) return Author::child;
  const auto has_built = [&](Authorship* author) { return author->build_.explains(real); };
  return std::ranges::any_of(watching_.authors, has_built) ? Author::another_build : Author::other;
}

void Authorship::backdate_build_products(WallTime start, WallTime time) {
  const std::array<timespec, 2> times{timespec{0, UTIME_OMIT}, to_timespec((time - 1us).time_since_epoch())};
  for (const std::string& product : build_.written_since(start)) {
    if (inspect(product).modified < time) continue;
    ::utimensat(AT_FDCWD, product.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
    build_.claim(product);
  }
}

}  // namespace reloader
