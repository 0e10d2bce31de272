#include "cli/init/guess.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/init/languages.hpp"
#include "cli/init/procfile.hpp"
#include "cli/init/toml_text.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/process/command.hpp"

namespace reloader {
namespace {

Guess guess_from(const Program& program) {
  Words quoted;
  std::ranges::transform(program.command, std::back_inserter(quoted), toml_string);
  Guess guess{fmt::format("{}, run with {}", program.kind, Command{program.command, false, {}}.text()),
              fmt::format("command = [{}]\n", join(quoted, ", "))};
  if (!program.build.empty()) guess.config += fmt::format("build = {}\n", toml_string(program.build));
  if (!program.folder.empty()) {
    guess.finding += " in " + program.folder;
    guess.config += fmt::format("cwd = {}\n", toml_string(program.folder));
  }
  const std::string_view runtime = name_of(program.command.front());
  if (runtime.starts_with("python") || is_one_of(runtime, "node npm"))
    guess.config += "# warm = true  # Boots the next start ahead of time.\n";
  return guess;
}

}  // namespace

std::optional<Guess> guess_project(const std::string& folder) {
  const ProjectFolder project(folder);
  if (auto guess = guess_from_procfile(project)) return guess;
  for (const auto find : {cmake_program, cargo_program, go_program, django_program, node_program,
                          make_program, python_program}) {
    if (const auto program = find(project)) return guess_from(*program);
  }
  return std::nullopt;
}

}  // namespace reloader
