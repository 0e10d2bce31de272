#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/config/project.hpp"
#include "cli/config/values.hpp"
#include "cli/output.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

/// What the scripts run to learn the names of services.
constexpr std::string_view kListServices = "reloader completions services 2>/dev/null";

/// A command's flags, with those that are not in the option table.
std::vector<Option> flags_of(const Subcommand& command) {
  constexpr auto flag = Option::Shape::flag;
  constexpr auto single = Option::Shape::single;
  std::vector<Option> flags;
  for (const Option* option : command.flags()) flags.push_back(*option);
  if (command.is_configured())
    flags.push_back({"config", 'c', single, {}, "FILE", "Use this file in place of reloader.toml", nullptr});
  if (const Subcommand::Switch& own = command.own_switch; !own.name.empty())
    flags.push_back({own.name, own.letter, flag, {}, "", own.help, nullptr});
  flags.push_back({"help", 'h', flag, {}, "", "Print help", nullptr});
  return flags;
}

bool takes_path(std::string_view argument) {
  return argument == "PATH" || argument == "FILE" || argument == "GLOB";
}

/// The words that a command's operand can be, as shell text; empty for a path or for none.
std::string operand_words(const Subcommand& command, std::string_view substitution) {
  if (contains(command.operand, "SERVICE")) return fmt::format("{}({})", substitution, kListServices);
  return command.name == "completions" ? "bash zsh fish" : "";
}

std::string for_bash() {
  std::string names;
  std::string commands;
  for (const Subcommand& command : all_subcommands()) {
    std::string flags;
    std::string values;
    for (const Option& flag : flags_of(command)) {
      flags += fmt::format("--{} ", flag.name);
      if (flag.shape == Option::Shape::flag) continue;
      values += fmt::format("        --{}{}) words='{}' ;;\n", flag.name,
                            flag.letter != 0 ? fmt::format("|-{}", flag.letter) : "",
                            flag.has_choices() ? flag.argument : "");
    }
    names += fmt::format("{} ", command.name);
    commands += fmt::format(
        "    {})\n      case $previous in\n{}        *) if [[ $current == -* ]]; then words='{}'; else "
        "words=\"{}\"; fi ;;\n      esac ;;\n",
        command.name, values, flags, operand_words(command, "$"));
  }
  // compgen -W would expand what a reloader.toml calls its services.
  return fmt::format(R"sh(_reloader() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words='' word
  COMPREPLY=()
  for word in "${{COMP_WORDS[@]:0:COMP_CWORD}}"; do [[ $word == -- ]] && return; done
  if ((COMP_CWORD == 1)); then words='{}--help --version'; else case ${{COMP_WORDS[1]}} in
{}  esac; fi
  local -a candidates
  read -r -d '' -a candidates <<<"$words"
  for word in "${{candidates[@]}}"; do [[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")"); done
  return 0
}}
complete -o default -F _reloader reloader
)sh",
                     names, commands);
}

std::string for_zsh() {
  std::string names;
  std::string commands;
  for (const Subcommand& command : all_subcommands()) {
    names += fmt::format("      {}\n", shell_quote(fmt::format("{}:{}", command.name, command.help)));
    commands += fmt::format("    {}) _arguments -s -S", command.name);
    for (const Option& flag : flags_of(command)) {
      const std::string action = flag.has_choices()          ? fmt::format("({})", flag.argument)
                                 : takes_path(flag.argument) ? "_files"
                                                             : " ";
      const std::string rest =
          fmt::format("[{}]{}", flag.help, flag.shape == Option::Shape::flag ? "" : ":value:" + action);
      commands += " \\\n      " + shell_quote(fmt::format("*--{}{}", flag.name, rest));
      if (flag.letter != 0) commands += ' ' + shell_quote(fmt::format("*-{}{}", flag.letter, rest));
    }
    const std::string words = operand_words(command, "$");
    if (!command.operand.empty())
      commands +=
          fmt::format(" \\\n      '*:operand:{}'", words.empty() ? "_files" : "{compadd -- " + words + '}');
    commands += " ;;\n";
  }
  return fmt::format(R"sh(#compdef reloader
_reloader() {{
  local dashes=${{words[(i)--]}}
  if ((CURRENT == 2)); then
    local -a subcommands=(
{}    )
    _describe command subcommands
    return
  elif ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _reloader ]]; then _reloader "$@"; else compdef _reloader reloader; fi
)sh",
                     names, commands);
}

std::string for_fish() {
  std::string script;
  for (const Subcommand& command : all_subcommands()) {
    script += fmt::format("complete -c reloader -f -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                          command.help);
    const std::string start = fmt::format(
        "complete -c reloader -n '__fish_seen_subcommand_from {}; and not contains -- -- (commandline -opc)'",
        command.name);
    for (const Option& flag : flags_of(command)) {
      script += fmt::format("{} -l {}", start, flag.name);
      if (flag.letter != 0) script += fmt::format(" -s {}", flag.letter);
      if (flag.shape != Option::Shape::flag) script += takes_path(flag.argument) ? " -rF" : " -x";
      if (flag.has_choices()) script += fmt::format(" -a '{}'", flag.argument);
      script += fmt::format(" -d '{}'\n", flag.help);
    }
    if (const std::string words = operand_words(command, ""); !words.empty())
      script += fmt::format("{} -f -a '{}'\n", start, words);
  }
  return script;
}

}  // namespace

int completions_command(const Invocation& invocation) {
  const std::string& shell = invocation.operands.front();
  if (shell == "services") {
    for (const ServiceSettings& service : load_project(invocation, {}).services) {
      if (!service.name.empty()) print(service.name + '\n');
    }
    return 0;
  }
  constexpr std::array kWriters{for_bash, for_zsh, for_fish};
  print(kWriters.at(parse_choice(shell, "bash zsh fish"))());
  return 0;
}

}  // namespace reloader
