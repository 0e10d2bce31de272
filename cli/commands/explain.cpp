#include "watcher/rules/explain.hpp"

#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/config/project.hpp"
#include "cli/log/output.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/changes/change_policy.hpp"

namespace reloader {
namespace {

Explanation explain_for(const ServiceSettings& service, const std::string& path, const std::string& folder) {
  const auto real = real_path(path);
  for (const Module& module : declared_modules(service)) {
    if (module.path == path || (real && real_path(module.path) == real))
      return {true, std::string(module.reason)};
  }
  if (exists(path) && !is_file(path) && !is_folder(path)) return {false, "it is not a regular file"};
  if (service.child.trace && service.watches_default_tree)
    return {false, "not until the child reads it, because of --trace"};

  const Selection selection(service.watch_spec(false));
  Explanation explanation = explain(selection, path, folder);
  if (!explanation.watched && real && *real != path) {
    if (Explanation direct = explain(selection, *real, folder); direct.watched)
      explanation = std::move(direct);
  }
  if (!explanation.watched) return explanation;
  const Triage triage(service);
  if (const Rule* rule = triage.rule_for(path)) {
    explanation.reason += fmt::format("; the rule at {} applies", rule->match.front().origin);
  } else if (triage.is_out_of_reach(path)) {
    return {false, "it is a compiled source, and with no --build only a rebuilt executable restarts"};
  }
  return explanation;
}

}  // namespace

int explain_command(const Invocation& invocation) {
  const Project project = load_project(invocation, {});
  const std::string path = absolute_path(invocation.operands.front(), invocation.folder);
  for (const ServiceSettings& service : project.services) {
    const Explanation explanation = explain_for(service, path, invocation.folder);
    print(printable(fmt::format("{}{} is {}: {}{}", service.name.empty() ? "" : service.name + ": ",
                                shorten(path, invocation.folder),
                                explanation.watched ? "watched" : "not watched", explanation.reason,
                                exists(path) ? "" : " (it does not exist yet)")) +
          '\n');
  }
  return 0;
}

}  // namespace reloader
