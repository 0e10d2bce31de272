#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>

#include "cli/init/languages.hpp"
#include "loop/base/text.hpp"
#include "supervisor/process/command.hpp"

namespace reloader {
namespace {

/// Of several programs, the one whose name most suggests a server; among equals the first.
Words::const_iterator likeliest_server(const Words& paths) {
  return std::ranges::max_element(paths, {}, [](const std::string& path) {
    const std::string lower = lowercase(path);
    const auto has_any = [&](std::string_view hints) {
      return std::ranges::any_of(split(lower, "/_-. "),
                                 [&](std::string_view word) { return is_one_of(word, hints); });
    };
    if (has_any(
            "test tests unittest unittests testing bench benchmark benchmarks fuzz fuzzer example examples"))
      return -2;
    if (has_any("cli client migrate tool tools xtask gen")) return -1;
    return contains(lower, "server") || has_any("api web app serve service") ? 1 : 0;
  });
}

/// The words of each call of a CMake command.
std::vector<Words> cmake_calls(std::string_view text, std::string_view command) {
  std::string code;
  for (const std::string_view line : lines_of(text)) code.append(line.substr(0, line.find('#'))) += ' ';
  std::vector<Words> calls;
  for (const std::string_view call : split(code, ")")) {
    const auto words = split(call, " \t(\"");
    if (words.size() > 1 && lowercase(words[0]) == command)
      calls.emplace_back(words.begin() + 1, words.end());
  }
  return calls;
}

std::string expand_cmake(std::string word, const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) {
    const std::string use = "${" + name + '}';
    if (const std::size_t at = word.find(use); at != std::string::npos) word.replace(at, use.size(), value);
  }
  return word;
}

toml::table read_manifest(const ProjectFolder& project, const std::string& name) {
  try {
    return toml::parse(project.read(name));
  } catch (const toml::parse_error& error) {
    throw UsageError(fmt::format("{}:{}: {}", name, error.source().begin.line, error.description()));
  }
}

std::optional<std::string> binary_of(const toml::table& manifest) {
  return (manifest["bin"][0]["name"] ? manifest["bin"][0]["name"] : manifest["package"]["name"])
      .value<std::string>();
}

}  // namespace

std::optional<Program> cmake_program(const ProjectFolder& project) {
  std::map<std::string, std::string> variables;
  Words folders{""};
  Words executables;
  for (std::size_t at = 0; at < folders.size() && at < 64; ++at) {
    const std::string here = folders[at];
    const std::string text = project.read(here + "CMakeLists.txt");
    for (const Words& call : cmake_calls(text, "project")) {
      variables["PROJECT_NAME"] = call[0];
      variables.emplace("CMAKE_PROJECT_NAME", call[0]);
    }
    for (const Words& call : cmake_calls(text, "set"))
      variables[call[0]] = expand_cmake(call.back(), variables);
    for (const Words& call : cmake_calls(text, "add_executable")) {
      if (const std::string name = expand_cmake(call[0], variables); !contains(name, "${"))
        executables.push_back(here + name);
    }
    for (const Words& call : cmake_calls(text, "add_subdirectory")) folders.push_back(here + call[0] + '/');
  }
  if (executables.empty()) return std::nullopt;
  return Program{"a CMake project",
                 {"./build/" + *likeliest_server(executables)},
                 "cmake -B build >/dev/null && cmake --build build -j $(nproc)"};
}

std::optional<Program> cargo_program(const ProjectFolder& project) {
  const toml::table manifest = read_manifest(project, "Cargo.toml");
  if (const auto name = binary_of(manifest))
    return Program{"a Cargo project", {"./target/debug/" + *name}, "cargo build"};
  const toml::array* members = manifest["workspace"]["members"].as_array();
  if (members == nullptr) return std::nullopt;
  Words names;
  for (const toml::node& pattern : *members) {
    for (const std::string& member : project.expand(pattern.value_or(""))) {
      const toml::table own = read_manifest(project, member + "/Cargo.toml");
      const auto name = binary_of(own);
      if (name && (own.contains("bin") || project.has(member + "/src/main.rs"))) names.push_back(*name);
    }
  }
  if (names.empty()) return std::nullopt;
  const std::string& name = *likeliest_server(names);
  return Program{"a Cargo workspace", {"./target/debug/" + name}, "cargo build --bin " + shell_quote(name)};
}

std::optional<Program> go_program(const ProjectFolder& project) {
  if (!project.has("go.mod")) return std::nullopt;
  const Words commands = project.expand("cmd/*");
  const std::string package =
      project.has("main.go") || commands.empty() ? "." : "./" + *likeliest_server(commands);
  return Program{"a Go module", {"./bin/server"}, "go build -o bin/server " + shell_quote(package)};
}

/// The first target that is a file, by way of "all: $(BIN)" and the like.
std::optional<Program> make_program(const ProjectFolder& project) {
  const std::string text = project.read(project.first_of({"GNUmakefile", "makefile"}).value_or("Makefile"));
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
        return Program{"a Makefile", {"./" + name}, "make"};
      }
    }
  }
  return std::nullopt;
}

}  // namespace reloader
