#include <nlohmann/json.hpp>

#include <algorithm>

#include "cli/init/languages.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

std::string python_of(const ProjectFolder& project) {
  return project.first_of({".venv/bin/python", "venv/bin/python"}).value_or("python3");
}

/// The name that is assigned a `maker(...)` at the top level of a Python source.
std::optional<std::string> variable_made_by(std::string_view source, std::string_view maker) {
  for (const std::string_view line : lines_of(source)) {
    const auto words = split(line, " \t:=(.");
    if (contains(line, "=") && !line.starts_with(' ') && contains(line, std::string(maker) + '(') &&
        !line.starts_with('#'))
      return std::string(words[0]);
  }
  return std::nullopt;
}

class Package {
 public:
  Package(const ProjectFolder& project, const std::string& folder)
      : json_(nlohmann::json::parse(project.read(folder + "package.json"), nullptr, false)) {}

  bool exists() const { return json_.is_object(); }
  std::string text_at(const std::string& pointer) const {
    const nlohmann::json::json_pointer place(pointer);
    return json_.contains(place) && json_[place].is_string() ? json_[place].get<std::string>()
                                                             : std::string();
  }

 private:
  nlohmann::json json_;
};

std::optional<Program> package_program(const ProjectFolder& project, const std::string& folder) {
  const Package package(project, folder);
  if (!package.exists()) return std::nullopt;
  const std::string build = package.text_at("/scripts/build").empty() ? "" : "npm run build";
  const std::string start = package.text_at("/scripts/start");
  // "nest start" would compile it all again.
  if (start.starts_with("nest start"))
    return Program{"a Nest project", {"node", "dist/main"}, build.empty() ? "npx nest build" : build, folder};
  if (!start.empty() && !contains(start, "nodemon") && !contains(start, "--watch")) {
    const bool builds_itself = !package.text_at("/scripts/prestart").empty() ||
                               contains(start, "run build") || start.starts_with("tsc ");
    return Program{"a Node project", {"npm", "start"}, builds_itself ? "" : build, folder};
  }
  // The main file of a workspace's library is nothing to run.
  for (const std::string& main : {package.text_at("/main"), {"server.js"}, {"index.js"}, {"app.js"}}) {
    if (folder.empty() && project.has(main)) return Program{"a Node project", {"node", main}, build};
  }
  return std::nullopt;
}

Words workspace_patterns(const ProjectFolder& project) {
  Words patterns;
  const Package top(project, "");
  for (const std::string list : {"/workspaces/", "/workspaces/packages/"}) {
    for (int at = 0; !top.text_at(list + std::to_string(at)).empty(); ++at)
      patterns.push_back(top.text_at(list + std::to_string(at)));
  }
  const std::string pnpm = project.read("pnpm-workspace.yaml");
  for (const std::string_view line : lines_of(pnpm)) {
    if (const auto words = split(line, " \t'\""); words.size() > 1 && words[0] == "-")
      patterns.emplace_back(words[1]);
  }
  return patterns;
}

}  // namespace

std::optional<Program> django_program(const ProjectFolder& project) {
  if (!project.has("manage.py")) return std::nullopt;
  return Program{"a Django project", {python_of(project), "manage.py", "runserver", "--noreload"}};
}

std::optional<Program> python_program(const ProjectFolder& project) {
  const std::string python = python_of(project);
  for (const std::string path : {"app.py", "main.py", "server.py", "wsgi.py", "api.py", "app/main.py",
                                 "app/__init__.py", "src/main.py"}) {
    const std::string source = project.read(path);
    std::string module = path.substr(0, std::min(path.find("/__init__"), path.rfind('.')));
    std::ranges::replace(module, '/', '.');
    if (const auto variable = variable_made_by(source, "FastAPI"))
      return Program{"a FastAPI project", {python, "-m", "uvicorn", module + ':' + *variable}};
    if (contains(source, "Flask("))
      return Program{"a Flask project", {python, "-m", "flask", "--app", module, "run", "--no-reload"}};
  }
  const auto script = project.first_of({"app.py", "main.py", "server.py", "run.py"});
  return script ? std::optional(Program{"a Python project", {python, *script}}) : std::nullopt;
}

std::optional<Program> node_program(const ProjectFolder& project) {
  if (auto program = package_program(project, "")) return program;
  for (const std::string& pattern : workspace_patterns(project)) {
    for (const std::string& member : project.expand(pattern)) {
      if (auto program = package_program(project, member + '/')) return program;
    }
  }
  return std::nullopt;
}

}  // namespace reloader
