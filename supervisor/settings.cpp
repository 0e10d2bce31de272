#include "supervisor/settings.hpp"

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/process/env_file.hpp"

namespace reloader {

std::vector<Endpoint> ChildSettings::held_endpoints() const {
  std::vector<Endpoint> endpoints = listen;
  if (proxy) endpoints.push_back(*proxy);
  return endpoints;
}

Environment ChildSettings::environment(std::vector<std::string>* warnings) const {
  Environment environment = inherited_environment();
  for (const std::string& path : env_files) {
    const std::vector<std::string> found = parse_env_file(read_settings_file(path), path, environment, env);
    if (warnings != nullptr) warnings->insert(warnings->end(), found.begin(), found.end());
  }
  for (const auto& [name, value] : env) environment[name] = value;
  return environment;
}

WatchSpec ServiceSettings::watch_spec(bool trace_is_blind) const {
  WatchSpec spec = trees;
  if (watches_default_tree && (!child.trace || trace_is_blind)) spec.watch = {spec.project_root};
  return spec;
}

std::string ServiceSettings::title() const {
  if (!name.empty()) return name;
  std::string title(name_of(child.command.program().value_or("command")));
  if (!is_one_of(title, "npm npx pnpm yarn")) return title;
  const std::string skipped = title + " run run-script exec";
  for (const std::string& word : child.command.arguments()) {
    if (!is_one_of(name_of(word), skipped) && !contains(word, "=") && !word.starts_with('-'))
      title += ':' + word;
    if (word == "--") break;
  }
  return title;
}

bool ServiceSettings::answers_to(std::string_view called) const {
  const std::string own = called.empty() ? "" : title();
  return own == called || (name.empty() && own.substr(0, own.find(':')) == called);
}

}  // namespace reloader
