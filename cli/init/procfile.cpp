#include "cli/init/procfile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "cli/config/config_file.hpp"
#include "cli/init/toml_text.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/process/command.hpp"
#include "supervisor/process/env_file.hpp"
#include "supervisor/ready/port_choice.hpp"

namespace reloader {
namespace {

template <typename Test>
bool has_word(std::string_view command, Test test) {
  return std::ranges::any_of(split(command, " \t"), test);
}

/// Any other line is passed over, as a comment is.
bool is_process_name(std::string_view name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  return is_service_name(name) && std::ranges::all_of(name, fits);
}

bool is_database_or_broker(std::string_view command) {
  return has_word(command, [](std::string_view word) {
    return has_own_protocol(name_of(word)) ||
           is_one_of(name_of(word), "rabbitmq-server minio mailpit mailhog elasticsearch meilisearch");
  });
}

bool watches_by_itself(std::string_view command) {
  return has_word(command, [](std::string_view word) {
    return word.starts_with("--watch") || word.ends_with(":watch") ||
           is_one_of(name_of(word), "vite webpack-dev-server");
  });
}

/// Heroku's Go buildpack puts each program into bin/, under its package's name.
std::optional<std::string> go_build_of(const ProjectFolder& project, std::string_view command) {
  const std::string program(split(command, " \t").at(0));
  if (!project.has("go.mod") || !(program.starts_with("bin/") || program.starts_with("./")))
    return std::nullopt;
  if (project.read(program).starts_with("#!")) return std::nullopt;
  const std::string own = "cmd/" + std::string(name_of(program));
  const bool has_own = std::ranges::count(project.expand("cmd/*"), own) > 0;
  return fmt::format("go build -o {} {}", shell_quote(program), has_own ? shell_quote("./" + own) : ".");
}

std::string release_task(std::string_view command) {
  return fmt::format(
      "\n# To run this once at the start, enable it and give the others after = [\"release\"].\n"
      "# [service.release]\n# command = {}\n# ready = \"exit\"\n# watch = []\n"
      "# [[service.release.rule]]\n# match = [\"*\"]\n# then = \"nothing\"\n",
      toml_string(command));
}

}  // namespace

std::optional<Guess> guess_from_procfile(const ProjectFolder& project) {
  const std::string text = project.read(project.has("Procfile.dev") ? "Procfile.dev" : "Procfile");
  Environment variables;
  parse_env_file(project.read(".env"), ".env", variables);
  const std::optional<int> own_port = parse_number<int>(variables["PORT"]);
  Words names;
  std::string config;
  for (const std::string_view line : lines_of(text)) {
    const std::size_t colon = line.find(':');
    const std::string name(trim(line.substr(0, colon)));
    const std::string_view command = colon == std::string_view::npos ? "" : trim(line.substr(colon + 1));
    if (name == "release") config += release_task(command);
    if (command.empty() || !is_process_name(name) || name == "release" || std::ranges::count(names, name) > 0)
      continue;
    const bool is_bare =
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
    config += fmt::format("\n[service.{}]\ncommand = {}\n", is_bare ? name : toml_string(name),
                          toml_string(command));
    if (const auto build = go_build_of(project, command))
      config += fmt::format("build = {}\n", toml_string(*build));
    if (is_database_or_broker(command) || watches_by_itself(command)) config += "watch = []\n";
    if (name != "web" && !contains(command, "PORT")) {
      if (!is_database_or_broker(command)) config += "ready = \"alive:1s\"\n";
    } else if (name != "web" || !own_port) {
      config +=
          fmt::format("env = {{ PORT = \"{}\" }}\n", own_port.value_or(4900) + 100 * (names.size() + 1));
    }
    names.push_back(name);
  }
  if (names.empty()) return std::nullopt;
  return Guess{"a Procfile with " + join(names, ", "),
               (project.has(".env") ? "env-file = \".env\"\n" : "") + config};
}

}  // namespace reloader
