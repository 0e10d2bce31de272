#include "cli/log/messages.hpp"

#include <fmt/format.h>

#include "loop/base/overloaded.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;

std::string_view doing(event::Changed::Action action) {
  switch (action) {
    case event::Changed::Action::build: return "building";
    case event::Changed::Action::signal: return "signalling";
    case event::Changed::Action::refresh: return "refreshing the browser";
    case event::Changed::Action::restart: break;
  }
  return "restarting";
}

Message describe_build(const event::BuildFinished& build, bool is_watching) {
  if (build.status.succeeded()) return {Level::info, "built in " + format_duration(build.elapsed)};
  const char* consequence = build.old_code_runs ? "; old code is still running"
                            : is_watching       ? "; waiting for a change"
                                                : "";
  return {Level::error, fmt::format("{} failed ({}){}", build.step, build.status.describe(), consequence)};
}

Message describe_exit(const event::Exited& exit) {
  std::string text = exit.status.describe();
  if (exit.task_time && exit.status.start_error.empty()) {
    const std::string time = format_duration(*exit.task_time);
    text = exit.status.succeeded() ? "passed in " + time : fmt::format("failed in {} ({})", time, text);
  }
  if (exit.next == ExitPolicy::wait && !exit.task_time) text += "; waiting for a change";
  if (exit.next == ExitPolicy::restart) text += "; restarting in " + format_duration(exit.delay);
  return {exit.status.succeeded() ? Level::info : Level::error, text};
}

}  // namespace

std::string to_text(const Event& event, const Message& message) {
  return printable((event.service.empty() ? "" : event.service + ": ") + message.text);
}

Message describe(const Event& event, bool is_watching) {
  const auto level_if = [](bool matters, Level level) { return matters ? level : Level::detail; };
  return std::visit(
      Overloaded{
          [](const event::Changed& change) {
            return Message{Level::info, fmt::format("{}, {}", change.cause, doing(change.action))};
          },
          [&](const event::BuildStarted& build) {
            return Message{level_if(build.is_first, Level::info), "building: " + build.command};
          },
          [](const event::BuildCancelled&) {
            return Message{Level::detail, "build cancelled"};
          },
          [&](const event::BuildFinished& build) { return describe_build(build, is_watching); },
          [](const event::Kept&) {
            return Message{Level::info, "the running code is up to date; no restart"};
          },
          [&](const event::Started& start) {
            if (event.generation == 1)
              return Message{Level::info, fmt::format("started {} (pid {})", start.command, start.pid)};
            if (const auto& warmth = start.warmth) {
              const std::string how = !warmth->is_warm         ? "cold: " + warmth->detail
                                      : warmth->detail.empty() ? "warm"
                                                               : "warm, from " + warmth->detail + " on";
              return Message{Level::info, fmt::format("restarted (pid {}) {}", start.pid, how)};
            }
            return Message{level_if(!start.ready_expected, Level::info),
                           fmt::format("restarted (pid {})", start.pid)};
          },
          [](const event::Output&) {
            return Message{Level::detail, {}};
          },
          [&](const event::Ready& ready) {
            const std::string place =
                !ready.address ? "" : " on " + (ready.is_http ? ready.address->url() : ready.address->text());
            return Message{level_if(!ready.is_task, Level::info),
                           fmt::format("ready{} in {}", place, format_duration(ready.elapsed))};
          },
          [&](const event::NotReady& late) {
            return Message{level_if(late.matters, Level::warning), late.problem};
          },
          [](const event::Exited& exit) { return describe_exit(exit); },
          [](const event::Stopped& stop) {
            if (stop.killed)
              return Message{Level::warning,
                             "it did not stop in time and was killed; see --signal and --stop-timeout"};
            return Message{Level::detail, "stopped: " + stop.status.describe()};
          },
          [](const event::Refreshed& refresh) {
            return Message{Level::detail,
                           refresh.assets.empty() ? "pages reloaded" : "stylesheets and images swapped"};
          },
          [](const event::Notice& notice) {
            return Message{notice.level, notice.text};
          },
          [](const Status& status) {
            return Message{Level::detail, std::string(name_of(status.phase))};
          },
      },
      event.what);
}

}  // namespace reloader
