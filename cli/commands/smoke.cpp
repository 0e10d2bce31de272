#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>

#include "cli/commands/commands.hpp"
#include "cli/commands/session.hpp"
#include "cli/smoke/smoke_run.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/terminal/escapes.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;

constexpr std::size_t kLinesShown = 20;

/// Opened before the start: a bad path should cost no run, and an old report should not outlive a killed one.
Fd open_report(const std::string& path) {
  std::error_code ignored;
  std::filesystem::create_directories(parent_of(path), ignored);
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw UsageError(fmt::format("--junit: cannot write {}: {}", path, describe_errno(errno)));
  return file;
}

void tell_verdict(const Supervisor& supervisor, const std::vector<SmokeStep>& steps) {
  const SmokeStep& last = steps.back();
  if (!last.failure) {
    Duration total = 0s;
    for (const SmokeStep& step : steps) total += step.elapsed;
    return supervisor.notify(
        Level::info, fmt::format("smoke passed: {} steps in {}", steps.size(), format_duration(total)));
  }
  const auto lines = lines_of(last.output);
  if (!lines.empty()) supervisor.notify(Level::error, "the last output was:");
  for (std::size_t at = lines.size() - std::min(lines.size(), kLinesShown); at < lines.size(); ++at) {
    supervisor.notify(Level::error, "  " + plain_text(lines[at]));
  }
  supervisor.notify(Level::error, fmt::format("smoke failed at \"{}\": {}", last.name, *last.failure));
}

}  // namespace

int smoke_command(const Invocation& invocation) {
  Project project = load_project(invocation, invocation.operands);
  for (ServiceSettings& service : project.services) {
    service.on_success = service.child.is_task() ? ExitPolicy::wait : ExitPolicy::quit;
    service.on_failure = ExitPolicy::quit;
    service.postpones = false;
    service.trees.watch.clear();
    service.watches_default_tree = false;
  }
  check_runnable(project);
  const Fd report = project.smoke.junit ? open_report(*project.smoke.junit) : Fd();

  Session session(project.process, false);
  SmokeRun run(session.host(), session.supervisor(), project.smoke);
  session.on_interrupt = [&](int signal) { run.fail("interrupted by " + signal_name(signal)); };
  const auto observer = session.supervisor().add_observer([&](const Event& event) {
    const auto* exit = std::get_if<event::Exited>(&event.what);
    if (exit != nullptr && exit->never_ran) session.set_exit_code(exit->status.code);
  });
  run.begin(project.services);
  session.run();

  const std::vector<SmokeStep>& steps = run.conclude();
  tell_verdict(session.supervisor(), steps);
  if (steps.back().failure) session.set_exit_code(1);
  if (report && !write_all(report.get(), to_junit("reloader smoke", steps))) {
    session.supervisor().notify(
        Level::error, fmt::format("cannot write {}: {}", *project.smoke.junit, describe_errno(errno)));
    session.set_exit_code(1);
  }
  return session.finish();
}

}  // namespace reloader
