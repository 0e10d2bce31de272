#include "cli/config/project.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/config/config_file.hpp"
#include "cli/config/values.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

using Names = std::vector<std::string>;

Layer for_any_service(Layer layer) {
  std::erase_if(layer.values,
                [](const auto& item) { return item.first->place == Option::Place::own_service; });
  return layer;
}

/// Turns the layers of each wanted service into settings, those that it comes after first.
class Resolver {
 public:
  Resolver(const Invocation& invocation, const Names& chosen, const ConfigFile& file, Project& project)
      : invocation_(invocation), chosen_(chosen), file_(file), project_(project) {}

  void resolve() {
    for (const std::string& name : chosen_) {
      if (has_command())
        throw UsageError(
            fmt::format(R"(unexpected "{}" before "--"; give either services or a command)", name));
      if (find(name) != nullptr) continue;
      const std::string services =
          names().empty() ? "" : fmt::format(" (there are: {})", join(names(), ", "));
      throw UsageError(fmt::format("no service is called \"{}\"{}; to run a command, write: {}", name,
                                   services, invocation_.with_dashes));
    }
    if (has_command() || file_.services.empty())
      return project_.services.push_back(settings_of({}, file_.top));

    for (const std::string& name : names()) visit(name);  // A fault anywhere in the file counts.
    if (chosen_.empty()) return;
    project_.services.clear();
    done_.clear();
    for (const std::string& name : chosen_) visit(name);
  }

 private:
  bool has_command() const { return invocation_.options.values.contains(find_option("command")); }

  Names names() const {
    Names all;
    for (const auto& [name, layer] : file_.services) all.push_back(name);
    return all;
  }

  const Layer* find(const std::string& name) const {
    const auto found = std::ranges::find(file_.services, name, &std::pair<std::string, Layer>::first);
    return found == file_.services.end() ? nullptr : &found->second;
  }

  void visit(const std::string& name) {
    if (done_.contains(name)) return;
    Layer layer = for_any_service(file_.top);
    layer.overlay(*find(name));
    path_.push_back(name);
    for (const Value& value : layer.values[find_option("after")]) {
      const std::string& other = value.text();
      if (find(other) == nullptr)
        throw UsageError(fmt::format("{}: after: no service is called \"{}\"{}", value.origin, other,
                                     suggest(other, names())));
      if (const auto start = std::ranges::find(path_, other); start != path_.end()) {
        throw UsageError(fmt::format("{}: after: these services wait for each other: {} -> {}", value.origin,
                                     join({start, path_.end()}, " -> "), other));
      }
      if (path_.size() >= kLongestChain)
        throw UsageError(
            fmt::format("{}: after: the chain is longer than the limit of {}", value.origin, kLongestChain));
      visit(other);
    }
    path_.pop_back();
    done_.insert(name);
    project_.services.push_back(settings_of(name, std::move(layer)));
  }

  ServiceSettings settings_of(const std::string& name, Layer layer) {
    ServiceSettings service;
    service.is_implied = !chosen_.empty() && std::ranges::count(chosen_, name) == 0;
    layer.overlay(service.is_implied ? for_any_service(invocation_.options) : invocation_.options);
    service.is_files_only_command = name.empty() && !has_command();
    service.name = name;
    service.trees.project_root = project_.root;
    service.trees.config_file = project_.config_file;
    project_.smoke = {};
    layer.apply_to({service, project_.process, project_.smoke});
    return service;
  }

  static constexpr std::size_t kLongestChain = 256;

  const Invocation& invocation_;
  const Names& chosen_;
  const ConfigFile& file_;
  Project& project_;
  Names path_;
  std::set<std::string> done_;
};

Project load(const Invocation& invocation, const Names& names, const std::string& config_file,
             bool must_exist) {
  Project project;
  const std::string folder(parent_of(config_file));
  project.root = real_path_or_same(folder);
  project.config_file = join_path(project.root, name_of(config_file));
  project.has_config_file = must_exist || exists(config_file);
  ConfigFile file;
  if (project.has_config_file) {
    file = parse_config_file(read_settings_file(config_file),
                             std::string(shorten(config_file, invocation.folder)), project.root);
  }
  Resolver(invocation, names, file, project).resolve();
  return project;
}

void check_ports(const Project& project) {
  std::vector<Endpoint> taken;
  for (const ServiceSettings& service : project.services) {
    if (const auto& proxy = service.child.proxy;
        proxy && endpoint_of(service.child.ready).port == proxy->port) {
      throw UsageError(
          fmt::format("ready names port {}, which is the proxy's; name the server's own port", proxy->port));
    }
    for (const Endpoint& endpoint : service.child.held_endpoints()) {
      if (std::ranges::count(taken, endpoint) > 0)
        throw UsageError(
            fmt::format("port {} is given to listen or proxy twice; each needs its own", endpoint.port));
      taken.push_back(endpoint);
    }
  }
}

}  // namespace

Project load_project(const Invocation& invocation, const Names& names) {
  if (invocation.config) {
    const std::string path = absolute_path(*invocation.config, invocation.folder);
    // In "reloader run sh -c TEXT" the -c is not meant for us.
    if (exists(path) || names.empty()) return load(invocation, names, path, true);
    throw UsageError(fmt::format("there is no file {}; if -c is the command's, write: {}", *invocation.config,
                                 invocation.with_dashes));
  }
  const auto found = find_config_file(invocation.folder);
  return load(invocation, names, found.value_or(join_path(invocation.folder, kConfigName)),
              found.has_value());
}

Project reload_project(const Invocation& invocation, const Project& old) {
  return load(invocation, invocation.operands, old.config_file, old.has_config_file);
}

std::vector<std::string> check_runnable(const Project& project) {
  for (const ServiceSettings& service : project.services) {
    const Command& command = service.child.command;
    if (command.words.empty()) {
      throw UsageError(service.name.empty() ? "nothing to run; write \"reloader run -- COMMAND\", or set "
                                              "command in reloader.toml (\"reloader init\" writes one)"
                                            : fmt::format("{}: [service.{}] has no command",
                                                          name_of(project.config_file), service.name));
    }
    service.child.environment();
    if (service.child.is_task() && !service.child.held_endpoints().empty())
      throw UsageError(
          "with \"--ready exit\" the command is no server, so --proxy and --listen have nothing to reach");
    if (service.child.trace && !service.child.preload)
      throw UsageError("--trace needs the library that --no-preload leaves out");
  }
  check_ports(project);
  return check_watched_paths(project);
}

std::vector<std::string> check_watched_paths(const Project& project) {
  std::set<std::string> warnings;
  for (const ServiceSettings& service : project.services) {
    for (const std::string& watched : service.watch_spec(false).watch) {
      const std::string root = fixed_part_of(watched);
      if (::access(root.c_str(), is_folder(root) ? R_OK | X_OK : F_OK) == 0) continue;
      if (errno == EACCES)
        throw UsageError(fmt::format("cannot read {}: {}; fix its permissions, or watch another path", root,
                                     describe_errno(errno)));
      warnings.insert(fmt::format("{} does not exist yet; watching for it", shorten(root, project.root)));
    }
  }
  return {warnings.begin(), warnings.end()};
}

}  // namespace reloader
