#include <algorithm>
#include <list>

#include "cli/commands/commands.hpp"
#include "cli/config/project.hpp"
#include "cli/output.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/changes/change_rules.hpp"
#include "supervisor/control/client.hpp"
#include "watcher/subscription.hpp"

namespace reloader {
namespace {

std::vector<std::string> files_of_running(const Invocation& invocation) {
  std::vector<std::string> paths;
  for (const std::string& service :
       invocation.operands.empty() ? std::vector<std::string>{""} : invocation.operands) {
    const auto reports =
        control::reports_of(control::send(invocation.folder, {control::Verb::ls, printable(service)}));
    if (reports.empty()) return {};
    for (const control::ServiceReport& report : reports) {
      for (const std::string_view path : lines_of(report.output)) paths.emplace_back(path);
    }
  }
  return paths;
}

std::vector<std::string> files_by_settings(const Invocation& invocation) {
  const Project project = load_project(invocation, invocation.operands);
  for (const std::string& warning : check_watched_paths(project)) complain(warning);
  IOLoop loop;
  std::optional<std::string> refusal;
  Watcher watcher(loop, [&](const WatchProblem& problem) {
    if (!problem.fatal) return complain(problem.text);
    refusal = problem.text;
  });

  std::list<Subscription> subscriptions;
  for (const ServiceSettings& service : project.services) {
    subscriptions.emplace_back(watcher, [] {}).watch_trees(service.watch_spec(false));
    if (service.child.trace) complain("with --trace, the files that the child reads are added as it runs");
  }
  watcher.finish_listing();
  if (refusal) throw UsageError(*refusal);

  std::vector<std::string> paths;
  auto subscription = subscriptions.begin();
  for (const ServiceSettings& service : project.services) {
    const ChangeRules rules(service);
    for (std::string& path : (subscription++)->files()) {
      if (!rules.is_out_of_reach(path)) paths.push_back(std::move(path));
    }
    for (const Module& module : declared_modules(service)) {
      if (is_file(module.path)) paths.push_back(module.path);
    }
  }
  return paths;
}

}  // namespace

int ls_command(const Invocation& invocation) {
  std::vector<std::string> paths;
  if (!invocation.has_settings() && control::is_running(invocation.folder))
    paths = files_of_running(invocation);
  if (paths.empty()) paths = files_by_settings(invocation);
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  std::string text;
  for (const std::string& path : paths) text.append(printable(shorten(path, invocation.folder))) += '\n';
  print(text);
  return 0;
}

}  // namespace reloader
