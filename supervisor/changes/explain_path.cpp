#include "supervisor/changes/explain_path.hpp"

#include <fmt/format.h>

#include "loop/base/path.hpp"
#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/changes/change_rules.hpp"

namespace reloader {
namespace {

Explanation explain_for(const ServiceSettings& service, const std::string& path,
                        const std::optional<Explanation>& observed) {
  const std::string& folder = service.trees.project_root;
  const auto real = real_path(path);
  for (const Module& module : declared_modules(service)) {
    if (module.path == path || (real && real_path(module.path) == real))
      return {true, std::string(module.reason)};
  }
  if (observed) return *observed;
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
  const ChangeRules rules(service);
  if (const Rule* rule = rules.facts_of({path, path}).rule) {
    explanation.reason += fmt::format("; the rule at {} applies", rule->match.front().origin);
  } else if (rules.is_out_of_reach(path)) {
    return {false, "it is a compiled source, and with no --build only a rebuilt executable restarts"};
  }
  return explanation;
}

}  // namespace

std::string describe_path(const ServiceSettings& service, const std::string& path,
                          const std::optional<Explanation>& observed) {
  const Explanation explanation = explain_for(service, path, observed);
  return fmt::format("is {}: {}{}", explanation.watched ? "watched" : "not watched", explanation.reason,
                     exists(path) ? "" : " (it does not exist yet)");
}

}  // namespace reloader
