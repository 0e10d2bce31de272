#include "supervisor/changes/restart_gate.hpp"

#include "supervisor/access/file_kinds.hpp"
#include "watcher/autoreload.hpp"

namespace reloader {
namespace {

/// One that takes longer is waiting for an answer, most likely.
constexpr Duration kLongestInstall = 10min;

}  // namespace

RestartGate::RestartGate(const IOLoop& loop, const ServiceSettings& settings, Watcher& watcher,
                         Subscription& subscription, Authorship& authorship)
    : loop_(loop),
      settings_(settings),
      watcher_(watcher),
      subscription_(subscription),
      authorship_(authorship),
      debounce_(settings.debounce),
      work_tree_(find_work_tree(settings.trees.project_root)) {}

std::optional<std::string> RestartGate::on_change(const std::string& path) {
  const TimePoint now = loop_.time();
  const bool is_dependency = !dependency_folder_of(path).empty();
  debounce_.on_change(now, is_dependency);
  if (installer_ || (!is_dependency && !is_manifest(path)) || now - searched_for_installer_ < 50ms)
    return std::nullopt;
  searched_for_installer_ = now;
  installer_ = find_installer(path, work_tree_ ? work_tree_->top : settings_.trees.project_root);
  return installer_ ? std::optional(installer_->name) : std::nullopt;
}

bool RestartGate::has_open_questions() {
  return subscription_.is_unsettled([this](const OpenQuestion& question) {
    return question.age < Debounce::kLongestWait &&
           !(question.being_written && authorship_.is_kept_open_by_child(question.real));
  });
}

Debounce::Assessment RestartGate::assess(bool to_start) {
  using Hold = Debounce::Hold;
  const bool was_obstructed = obstacle_.has_value();
  if (!was_obstructed) obstructed_since_ = loop_.time();
  obstacle_ = to_start && !installer_ ? find_obstacle(settings_.child) : std::nullopt;
  // What has cleared the way may be half a save, of which polling knows nothing yet.
  if (was_obstructed && !obstacle_) autoreload::check_modules(watcher_);
  const Hold hold = obstacle_ || is_held_from_outside() ? Hold::outside
                    : has_open_questions()              ? Hold::unfinished_files
                                                        : Hold::none;
  return debounce_.assess(loop_.time(), hold);
}

std::optional<std::string> RestartGate::obstacle() const {
  return loop_.time() - obstructed_since_ >= 200ms ? obstacle_ : std::nullopt;
}

bool RestartGate::is_held_from_outside() {
  const TimePoint now = loop_.time();
  if (installer_) {
    if (procfs::is_alive(installer_->pid) && now - searched_for_installer_ < kLongestInstall) return true;
    installer_.reset();
    debounce_.renew_patience(now);
    return true;  // Once more, for its last events.
  }
  const FileInfo lock = work_tree_ ? inspect(work_tree_->git_folder + "/index.lock") : FileInfo();
  return lock.kind == FileKind::file &&
         debounce_.heeds_git_lock(std::chrono::abs(WallClock::now() - lock.modified), now);
}

}  // namespace reloader
