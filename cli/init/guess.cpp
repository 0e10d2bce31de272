#include "cli/init/guess.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/process/command.hpp"
#include "watcher/fs/listing.hpp"

namespace reloader {
namespace {

using Words = std::vector<std::string>;

std::string quote(std::string_view text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

Guess make_guess(std::string_view kind, const Words& command, const std::string& build = {}) {
  Words quoted;
  std::ranges::transform(command, std::back_inserter(quoted), quote);
  Guess guess{fmt::format("{}, run with {}", kind, Command{command, false, {}}.text()),
              fmt::format("command = [{}]\n", join(quoted, ", "))};
  if (!build.empty()) guess.config += fmt::format("build = {}\n", quote(build));
  return guess;
}

class Guesser {
 public:
  explicit Guesser(const std::string& folder) : folder_(folder) {}

  std::optional<Guess> procfile() const {
    const std::string text = read(has("Procfile.dev") ? "Procfile.dev" : "Procfile");
    Words names;
    std::string config;
    for (const std::string_view line : lines_of(text)) {
      const std::size_t colon = line.find(':');
      const std::string name(trim(line.substr(0, colon)));
      const bool is_skipped = name.empty() || name.find_first_of("# ") != std::string::npos ||
                              name == "release" || std::ranges::count(names, name) > 0;
      if (colon == std::string_view::npos || is_skipped) continue;
      const std::string_view command = trim(line.substr(colon + 1));
      const bool is_bare =
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
      config += fmt::format("\n[service.{}]\ncommand = {}\n", is_bare ? name : quote(name), quote(command));
      const bool serves = name == "web" || contains(command, "PORT");
      config += serves ? fmt::format("env = {{ PORT = \"{}\" }}\n", 5000 + 100 * names.size())
                       : "ready = \"alive:1s\"\n";
      names.push_back(name);
    }
    if (names.empty()) return std::nullopt;
    return Guess{"a Procfile with " + join(names, ", "),
                 (has(".env") ? "env-file = \".env\"\n" : "") + config};
  }

  std::optional<Guess> cmake() const {
    const std::string project = first_argument(read("CMakeLists.txt"), "project");
    Words folders{""};
    for (std::size_t at = 0; at < folders.size() && at < 64; ++at) {
      const std::string here = folders[at];
      const std::string text = read(here + "CMakeLists.txt");
      std::string name = first_argument(text, "add_executable");
      if (name.ends_with("PROJECT_NAME}")) name = project;
      if (!name.empty()) {
        return make_guess("a CMake project", {fmt::format("./build/{}{}", here, name)},
                          "cmake -B build >/dev/null && cmake --build build -j $(nproc)");
      }
      for (const std::string& below : arguments_of(text, "add_subdirectory"))
        folders.push_back(here + below + '/');
    }
    return std::nullopt;
  }

  std::optional<Guess> cargo() const {
    try {
      const toml::table manifest = toml::parse(read("Cargo.toml"));
      const auto name =
          (manifest["bin"][0]["name"] ? manifest["bin"][0]["name"] : manifest["package"]["name"])
              .value<std::string>();
      if (name) return make_guess("a Cargo project", {"./target/debug/" + *name}, "cargo build");
    } catch (const toml::parse_error& error) {
      throw UsageError(fmt::format("Cargo.toml:{}: {}", error.source().begin.line, error.description()));
    }
    return std::nullopt;
  }

  std::optional<Guess> go() const {
    if (!has("go.mod")) return std::nullopt;
    const Listing commands(open_folder(join_path(folder_, "cmd")));
    const auto first = std::ranges::find(commands.items(), FileKind::folder, &Listing::Item::kind);
    const std::string package =
        has("main.go") || first == commands.items().end() ? "." : "./cmd/" + first->name;
    return make_guess("a Go module", {"./bin/server"}, "go build -o bin/server " + shell_quote(package));
  }

  std::optional<Guess> django() const {
    if (!has("manage.py")) return std::nullopt;
    return make_guess("a Django project", {interpreter(), "manage.py", "runserver", "--noreload"});
  }

  std::optional<Guess> node() const {
    const auto package = nlohmann::json::parse(read("package.json"), nullptr, false);
    if (!package.is_object()) return std::nullopt;
    const auto text_at = [&](const char* pointer) {
      const nlohmann::json::json_pointer place(pointer);
      return package.contains(place) && package[place].is_string() ? package[place].get<std::string>()
                                                                   : std::string();
    };
    const std::string build = text_at("/scripts/build").empty() ? "" : "npm run build";
    const std::string start = text_at("/scripts/start");
    if (!start.empty() && !contains(start, "nodemon") && !contains(start, "--watch"))
      return make_guess("a Node project", {"npm", "start"}, build);
    const auto main = first_of({text_at("/main"), "server.js", "index.js", "app.js"});
    return main ? std::optional(make_guess("a Node project", {"node", *main}, build)) : std::nullopt;
  }

  /// The first target that is a file, by way of "all: $(BIN)" and the like.
  std::optional<Guess> make() const {
    const std::string text = read(first_of({"GNUmakefile", "makefile"}).value_or("Makefile"));
    std::map<std::string, std::string> variables;
    for (const std::string_view line : lines_of(text)) {
      const auto words = split(line.substr(0, line.find('#')), " \t:?=");
      const std::size_t sign = line.find_first_of(":=");
      if (words.empty() || sign == std::string_view::npos || line.starts_with('\t') || line.starts_with('.'))
        continue;
      if (contains(line.substr(sign, 3), "=")) {
        if (words.size() > 1) variables.emplace(words[0], words[1]);
        continue;
      }
      for (const std::string_view word : words) {
        const std::string name = word.starts_with('$') && word.size() > 3
                                     ? variables[std::string(word.substr(2, word.size() - 3))]
                                     : std::string(word);
        if (is_one_of(name, "clean test install run help")) break;
        if (!name.empty() && name.find_first_of("$%") == std::string::npos &&
            !is_one_of(name, "all default build")) {
          return make_guess("a Makefile", {"./" + name}, "make");
        }
      }
    }
    return std::nullopt;
  }

  std::optional<Guess> python() const {
    const auto script = first_of({"app.py", "main.py", "server.py", "run.py"});
    return script ? std::optional(make_guess("a Python project", {interpreter(), *script})) : std::nullopt;
  }

 private:
  bool has(const std::string& name) const { return is_file(join_path(folder_, name)); }
  std::string read(const std::string& name) const {
    return has(name) ? read_settings_file(join_path(folder_, name)) : "";
  }
  std::string interpreter() const {
    return first_of({".venv/bin/python", "venv/bin/python"}).value_or("python3");
  }

  std::optional<std::string> first_of(const Words& names) const {
    const auto found = std::ranges::find_if(names, [this](const std::string& name) { return has(name); });
    return found == names.end() ? std::nullopt : std::optional(*found);
  }

  /// The first argument of each call of a CMake command.
  static Words arguments_of(std::string_view text, std::string_view command) {
    std::string code;
    for (const std::string_view line : lines_of(text)) code.append(line.substr(0, line.find('#'))) += ' ';
    const auto words = split(code, " \t()\"");
    Words arguments;
    for (std::size_t at = 0; at + 1 < words.size(); ++at) {
      if (lowercase(words[at]) == command) arguments.emplace_back(words[at + 1]);
    }
    return arguments;
  }

  static std::string first_argument(std::string_view text, std::string_view command) {
    const Words arguments = arguments_of(text, command);
    return arguments.empty() ? "" : arguments.front();
  }

  const std::string& folder_;
};

}  // namespace

std::optional<Guess> guess_project(const std::string& folder) {
  const Guesser guesser(folder);
  for (const auto kind : {&Guesser::procfile, &Guesser::cmake, &Guesser::cargo, &Guesser::go,
                          &Guesser::django, &Guesser::node, &Guesser::make, &Guesser::python}) {
    if (auto guess = (guesser.*kind)()) return guess;
  }
  return std::nullopt;
}

}  // namespace reloader
