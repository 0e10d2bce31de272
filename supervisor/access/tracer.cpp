#include "supervisor/access/tracer.hpp"

#include <unistd.h>

#include <system_error>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "watcher/fs/link_resolution.hpp"

namespace reloader {
namespace {

constexpr Duration kSoonestRead = 5ms;
constexpr Duration kLatestRead = 500ms;
constexpr std::size_t kReportsInOneSlice = 500;

void prepend(std::string& list, const std::string& item) {
  if (!contains(list, item)) list = list.empty() ? item : item + ':' + list;
}

FileInfo to_info(const shim::FileState& file) {
  if (file.mode == 0) return {};
  return FileInfo::from(file.mode, WallTime(std::chrono::nanoseconds(file.modified_ns)),
                        WallTime(std::chrono::nanoseconds(file.changed_ns)), file.inode, file.size);
}

}  // namespace

Tracer::Channel::Channel(Tracer& tracer, std::function<void(const Access&)> on_access, Callback on_overflow)
    : tracer_(tracer),
      number_(++tracer.last_channel_),
      on_access_(std::move(on_access)),
      on_overflow_(std::move(on_overflow)) {
  tracer_.channels_[number_] = this;
}

bool Tracer::Channel::instrument(Environment& environment, std::uint16_t run, bool is_standby) const {
  if (!tracer_.shims_) return false;
  environment[std::string(shim::kVariable)] = tracer_.ring_->address(number_, run);
  prepend(environment["LD_PRELOAD"], is_standby ? tracer_.shims_->for_standby : tracer_.shims_->for_child);
  // The shim's own word for this is not heard in a program that has default options of its own.
  prepend(environment["ASAN_OPTIONS"], "verify_asan_link_order=0");
  environment.try_emplace("UV_USE_IO_URING",
                          "0");  // Else some versions of Node open files behind libc's back.
  tracer_.read_again_in(kSoonestRead);
  return true;
}

Tracer::Tracer(IOLoop& loop, const std::string& project_root) : shims_(find_shims()), timer_(loop) {
  try {
    ring_.emplace(project_root);
  } catch (const std::system_error&) {  // A sandbox may forbid it. Each child is then one that cannot be seen
                                        // into.
    shims_.reset();
  }
}

void Tracer::read(std::size_t most) {
  if (!ring_) return;
  if (ring_->has_unread()) read_again_in(kSoonestRead);
  ring_->read([this](const shim::Report& report, std::string_view path) { handle(report, path); }, most);
  folders_ = {};
  if (most != SIZE_MAX && ring_->has_unread()) read_again_in(0s);
  if (!ring_->has_overflowed()) return;
  for (const auto& [number, channel] : channels_) channel->on_overflow_();
}

void Tracer::read_again_in(Duration delay) {
  delay_ = delay;
  timer_.call_later(delay, [this] {
    read_again_in(std::clamp(delay_ * 3 / 2, kSoonestRead, kLatestRead));
    read(kReportsInOneSlice);
  });
}

void Tracer::handle(const shim::Report& report, std::string_view path) {
  using shim::Kind;
  const auto channel = channels_.find(report.channel);
  if (channel == channels_.end() || report.kind > Kind::gave_up) return;
  Access access{report.kind,
                report.pid,
                report.run,
                report.from_javascript != 0,
                std::string(path),
                to_info(report.file),
                report.from_new_worker != 0,
                report.is_import != 0,
                WallTime(std::chrono::nanoseconds(report.listed_ns))};
  const bool is_as_named =
      report.kind == Kind::will_exec || report.kind == Kind::exec_failed || report.kind == Kind::spawned;
  if (!is_as_named) {
    if (!path.starts_with('/')) return;
    while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
    const bool is_write = report.kind >= Kind::will_write;
    access.path = is_one_of(name_of(path), ". ..")
                      ? folder_for(path, is_write)
                      : join_path(folder_for(parent_of(path), is_write), name_of(path));
  }
  channel->second->on_access_(access);
}

const std::string& Tracer::folder_for(std::string_view reported, bool real) {
  auto& known = folders_.at(real ? 1 : 0);
  if (const auto found = known.find(reported); found != known.end()) return found->second;
  const std::string folder = absolute_path(reported, "/");
  return known[std::string(reported)] = real ? resolve_path(folder).real : folder;
}

}  // namespace reloader
