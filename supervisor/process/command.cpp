#include "supervisor/process/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/process/shell_text.hpp"

namespace reloader {

std::string Command::text() const {
  if (is_shell_text) return words.front();
  std::vector<std::string> quoted;
  std::ranges::transform(words, std::back_inserter(quoted), shell_quote);
  return join(quoted, " ");
}

std::optional<std::string> Command::program() const {
  if (!is_shell_text) return words.front();
  const auto last = find_last_program(words.front());
  return last && last->is_alone ? std::optional(last->name) : std::nullopt;
}

std::vector<std::string> Command::arguments() const {
  std::vector<std::string> found;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (is_shell_text || (at == 2 && words[1] == "-c" && words[0].ends_with("sh"))) {
      std::ranges::move(shell_words(words[at]), std::back_inserter(found));
    } else if (at > 0) {
      found.push_back(words[at]);
    }
  }
  return found;
}

std::vector<std::string> Command::argv(bool exec_last) const {
  if (!is_shell_text) return words;
  std::string script = words.front();
  const auto last = find_last_program(script);
  if (last && !last->has_exec && (last->is_alone || exec_last)) script.insert(last->offset, "exec ");
  return {"/bin/sh", "-c", script};
}

std::optional<std::string> find_program(const std::string& program, const std::string& folder,
                                        const Environment& environment) {
  if (contains(program, "/")) return absolute_path(program, folder);
  const auto variable = environment.find("PATH");
  const std::string search =
      variable != environment.end() ? variable->second : "/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view place : split(search, ":")) {
    std::string path = join_path(absolute_path(place, folder), program);
    if (::access(path.c_str(), X_OK) == 0 && is_file(path)) return path;
  }
  return std::nullopt;
}

std::string explain_exec_error(const std::string& program, const std::string& path, int error) {
  std::string cause = describe_errno(error);
  if (error == ENOENT && is_file(path)) {
    cause = "its interpreter is missing; check its #! line, and that it has no CRLF line endings";
  } else if (error == ENOENT && program.find('=') < program.find_first_of(" /")) {
    cause = "that is a variable; set it with --env";
  } else if (error == ENOENT && contains(program, " ")) {
    cause = "no such program; give it and its arguments as separate words";
  } else if (error == ENOENT) {
    cause = contains(program, "/")
                ? "no such file; check the path, and that it has been built"
                : fmt::format("not found in PATH; if it is in this folder, write ./{}", program);
  } else if (error == EACCES && is_folder(path)) {
    cause = "it is a folder";
  } else if (error == EACCES && is_file(path)) {
    cause = fmt::format("it is not executable; try chmod +x {}", shell_quote(program));
  }
  return fmt::format("cannot run {}: {}", shell_quote(program), cause);
}

std::string shell_quote(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n!\"#$&'()*;<>?[\\]^`{|}~") == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + '\'';
}

}  // namespace reloader
