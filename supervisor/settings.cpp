#include "supervisor/settings.hpp"

#include "loop/base/path.hpp"

namespace reloader {

std::vector<Endpoint> ChildSettings::held_endpoints() const {
  std::vector<Endpoint> endpoints = listen;
  if (proxy) endpoints.push_back(*proxy);
  return endpoints;
}

Environment ChildSettings::environment() const {
  Environment environment = inherited_environment();
  for (const std::string& path : env_files) parse_env_file(read_settings_file(path), path, environment);
  for (const auto& [name, value] : env) environment[name] = value;
  return environment;
}

WatchSpec ServiceSettings::watch_spec(bool trace_is_blind) const {
  WatchSpec spec = trees;
  if (watches_default_tree && (!child.trace || trace_is_blind)) spec.watch = {spec.project_root};
  return spec;
}

std::string ServiceSettings::title() const {
  return name.empty() ? std::string(name_of(child.command.program().value_or("command"))) : name;
}

}  // namespace reloader
