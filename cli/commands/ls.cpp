#include <algorithm>
#include <list>

#include "cli/commands/commands.hpp"
#include "cli/config/project.hpp"
#include "cli/log/output.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/changes/change_policy.hpp"

namespace reloader {

int ls_command(const Invocation& invocation) {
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
    subscriptions.emplace_back(watcher, [](const std::vector<Change>&) {})
        .watch_trees(service.watch_spec(false), [] {});
    if (service.child.trace) complain("with --trace, the files that the child reads are added as it runs");
  }
  watcher.finish_listing();
  if (refusal) throw UsageError(*refusal);

  std::vector<std::string> paths;
  auto subscription = subscriptions.begin();
  for (const ServiceSettings& service : project.services) {
    const Triage triage(service);

    for (std::string& path : (subscription++)->files()) {
      if (!triage.is_out_of_reach(path)) paths.push_back(std::move(path));
    }
    for (const Module& module : declared_modules(service)) {
      if (is_file(module.path)) paths.push_back(module.path);
    }
  }
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  std::string text;
  for (const std::string& path : paths) text.append(printable(shorten(path, invocation.folder))) += '\n';
  print(text);
  return 0;
}

}  // namespace reloader
