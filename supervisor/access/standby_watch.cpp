#include "supervisor/access/standby_watch.hpp"

#include <algorithm>
#include <cstring>

#include "loop/base/path.hpp"
#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/shim/names.hpp"
#include "watcher/fs/link_resolution.hpp"

namespace reloader {
namespace {

/// With more, one edit of a file that is loaded early would spoil the head start for long.
constexpr std::size_t kMostEdited = 16;

}  // namespace

StandbyWatch::StandbyWatch(Tracer& tracer, const ServiceSettings& settings, JobObserver& jobs)
    : tracer_(tracer),
      settings_(settings),
      jobs_(jobs),
      channel_(
          tracer, [this](const Access& access) { on_access(access); },
          [this] {
            if (next_) next_->visibility.give_up("reports were lost");
          }) {}

void StandbyWatch::note_edit(const std::string& path) {
  std::erase(edited_, path);
  edited_.push_front(path);
  if (edited_.size() > kMostEdited) edited_.pop_back();
}

void StandbyWatch::prepare(Environment& environment, const std::string& changed_file) {
  next_ = std::make_unique<Standby>();
  next_->settings = settings_.child.environment();
  next_->executable = executable_of(settings_.child);
  std::vector<std::string> hot(edited_.begin(), edited_.end());
  if (const auto guess = hot.empty() ? jobs_.inputs().latest_source() : std::nullopt) hot.push_back(*guess);
  hot.push_back(changed_file);
  shim::Berth& berth = next_->berth;
  std::ranges::transform(hot, berth.hot_files.begin(), [](const std::string& path) {
    return shim::Berth::HotFile{shim::digest_of(name_of(path)), inspect_target(path).inode};
  });
  std::size_t count = 0;
  for (const std::string& program : jobs_.visibility_of_child().programs()) {
    if (count < berth.programs.size()) berth.programs.at(count++) = shim::digest_of(name_of(program));
  }
  environment[std::string(shim::kBerthVariable)] = next_->memory.address();
  channel_.instrument(environment, ++run_, true);
}

bool StandbyWatch::has_read_any(const std::vector<std::string>& paths) {
  tracer_.drain();
  const auto has_read = [this](const std::string& path) { return next_->footprint.has_read(path); };
  return next_ && std::ranges::any_of(paths, has_read) && next_->footprint.find_change({});
}

std::optional<std::string> StandbyWatch::find_objection(const std::vector<pid_t>& processes) {
  tracer_.drain();
  if (!next_) return "the standby could not be started";
  if (const auto path = next_->footprint.find_change(processes)) {
    const bool is_a_file = is_file(*path);
    if (is_a_file) note_edit(*path);
    const std::string shown(shorten(*path, settings_.trees.project_root));
    return is_a_file ? "the standby had already looked at " + shown
                     : "files have come or gone at " + (shown.empty() ? "." : shown);
  }
  if (processes.empty()) return "the standby has ended";
  if (!next_->visibility.is_complete())
    return next_->visibility.blindness().value_or("the standby had only just begun");
  if (next_->executable != executable_of(settings_.child)) return "the command names another program now";
  if (next_->settings != settings_.child.environment()) return "the environment has changed";
  return std::nullopt;
}

std::string StandbyWatch::release() {
  const std::unique_ptr<Standby> standby = std::move(next_);
  shim::Berth& berth = standby->berth;
  // A coarse clock must not go back.
  const Duration parked =
      Clock::now().time_since_epoch() - std::chrono::nanoseconds(berth.parked_at_ns) - kClockGrain;
  if (berth.parked_at_ns != 0) berth.lost_ns = std::max<std::int64_t>(parked / 1ns, 0);
  berth.stage = shim::Berth::released;
  SharedMemory::wake_all(berth.stage);

  released_run_ = run_;
  jobs_.adopt_standby(standby->footprint.began());
  for (const Access& access : standby->accesses) jobs_.adopt(access, true);
  const std::string_view place(berth.parked_before.data(),
                               ::strnlen(berth.parked_before.data(), berth.parked_before.size()));
  return std::string(shorten(place, settings_.trees.project_root));
}

void StandbyWatch::on_access(const Access& access) {
  using shim::Kind;
  const bool is_waiting = next_ && access.run == run_ && access.kind < Kind::will_write;
  if (is_waiting) {
    next_->footprint.note(access);
    next_->visibility.note(access);
  }
  const bool only_standbys_tell =
      (access.kind >= Kind::read && shim::is_system_path(access.path, settings_.trees.project_root)) ||
      (access.kind == Kind::looked_at && access.file.kind != FileKind::file);
  if (only_standbys_tell) return;
  is_waiting ? next_->accesses.push_back(access) : jobs_.adopt(access, access.run == released_run_);
}

}  // namespace reloader
