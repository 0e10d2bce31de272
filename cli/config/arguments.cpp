#include "cli/config/arguments.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "cli/config/values.hpp"
#include "cli/output.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

using Arguments = std::vector<std::string>;

constexpr const char* kOverview = R"(
Examples:
  reloader run -- ./myserver --port 8080
  reloader run --build 'cmake --build build' -- build/server
  reloader init && reloader run

"reloader COMMAND --help" lists a command's options. The manual is reloader(1).)";

/// One list of options, with a usage line that shows the "--".
class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) { column_width(34); }
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: reloader " + usage_ + '\n';
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : ' ' + option->get_type_name();
  }

 private:
  std::string usage_;
};

std::string names_of(std::string_view name, char letter) {
  return letter != 0 ? fmt::format("-{},--{}", letter, name) : fmt::format("--{}", name);
}

void add_flag(CLI::App& app, const Option& option, Invocation& invocation) {
  const std::string flag = "--" + std::string(option.name);
  const std::string names = names_of(option.name, option.letter);
  const auto record = [&option, &invocation, flag](const Arguments& texts) {
    std::vector<Value>& values = invocation.options.values[&option];
    for (const std::string& text : texts)
      values.push_back({.words = {text}, .base = invocation.folder, .origin = flag});
    return true;
  };
  const std::string help = std::string(option.help) + (option.repeats() ? " (repeats)" : "");
  if (option.shape == Option::Shape::flag) {
    app.add_flag_function(
        names, [record](std::int64_t count) { record({count > 0 ? "true" : "false"}); }, help);
    return;
  }
  std::string argument(option.argument);
  std::ranges::replace(argument, ' ', '|');
  // One value each time, or CLI11 would split "[ab]" and swallow the words that follow.
  app.add_option(names, CLI::callback_t(record), help)
      ->type_name(argument)
      ->allow_extra_args(false)
      ->multi_option_policy(option.repeats() ? CLI::MultiOptionPolicy::TakeAll
                                             : CLI::MultiOptionPolicy::TakeLast);
}

void print_overview(std::span<const Subcommand> subcommands) {
  std::string text =
      "Runs a server and restarts it when its files change.\nUsage: reloader COMMAND "
      "[OPTIONS]\n\nCommands:\n";
  for (const Subcommand& each : subcommands) text += fmt::format("  {:13}{}\n", each.name, each.help);
  print(text +
        fmt::format("  {:13}{}\n  {:13}{}\n", "--help", "Print this", "--version", "Print the version") +
        kOverview + '\n');
}

std::string with_dashes(const Arguments& arguments, Arguments::const_iterator command) {
  Arguments words{"reloader"};
  words.insert(words.end(), arguments.begin(), command);
  words.emplace_back("--");
  words.insert(words.end(), command, arguments.end());
  return Command{words, false, {}}.text();
}

const Subcommand& find_subcommand(std::span<const Subcommand> subcommands, const Arguments& arguments) {
  const std::string& word = arguments.front();
  const auto found = std::ranges::find(subcommands, word, &Subcommand::name);
  if (found != subcommands.end()) return *found;
  if (word.starts_with('-') || contains(word, "/") || find_program(word, "/", inherited_environment())) {
    throw UsageError(fmt::format(
        "unknown command \"{}\"; to supervise a program, write: reloader run [OPTIONS] -- COMMAND", word));
  }
  Arguments names;
  for (const Subcommand& each : subcommands) names.emplace_back(each.name);
  throw UsageError(fmt::format("unknown command \"{}\"{}", word, suggest(word, names)));
}

/// Sorts out what CLI11 has not recognised.
void take_operands(const CLI::App& app, const Arguments& arguments, Invocation& invocation) {
  for (const std::string& word : app.remaining()) {
    if (word.starts_with('-') && word.size() > 1) {
      const std::string name = word.substr(0, word.find('='));
      if (const Option* option = find_option(name.substr(2));
          option != nullptr && option->place == Option::Place::smoke) {
        throw UsageError(name + " is an option of \"reloader smoke\" alone");
      }
      Arguments flags;
      for (const CLI::Option* option : app.get_options()) flags.push_back(option->get_name());
      const bool may_be_the_childs =
          !invocation.with_dashes.empty() && invocation.subcommand->operand == "[SERVICE...]";
      throw UsageError(fmt::format("unknown option \"{}\"{}", name,
                                   may_be_the_childs
                                       ? "; if it is the command's, write: " + invocation.with_dashes
                                       : suggest(name, flags)));
    }
    if (invocation.operands.empty())
      invocation.with_dashes =
          with_dashes(arguments, std::find(arguments.begin() + 1, arguments.end(), word));
    invocation.operands.push_back(word);
  }
  const std::string_view operand = invocation.subcommand->operand;
  const std::size_t most = operand.empty() ? 0 : operand.ends_with("...]") ? invocation.operands.size() : 1;
  if (invocation.operands.size() > most) {
    throw UsageError(fmt::format(R"(unexpected "{}"; see "reloader {} --help")", invocation.operands[most],
                                 arguments.front()));
  }
  if (invocation.operands.empty() && !operand.empty() && !operand.starts_with('['))
    throw UsageError(fmt::format("{} needs {}", arguments.front(), operand));
}

}  // namespace

std::vector<const Option*> Subcommand::flags() const {
  std::vector<const Option*> options;
  for (const Option& option : all_options()) {
    const bool fits = option.place == Option::Place::smoke ? takes == Takes::smoke_options : is_configured();
    if (fits && option.place != Option::Place::file_only) options.push_back(&option);
  }
  return options;
}

std::optional<Invocation> parse_arguments(std::span<const Subcommand> subcommands, Arguments arguments) {
  if (arguments.empty())
    throw UsageError(R"(no command; try "reloader run -- ./myserver", or "reloader --help")");
  if (is_one_of(arguments.front(), "--version -V")) {
    print("reloader " RELOADER_VERSION "\n");
    return std::nullopt;
  }
  if (is_one_of(arguments.front(), "--help -h help")) {
    print_overview(subcommands);
    return std::nullopt;
  }

  const Subcommand& subcommand = find_subcommand(subcommands, arguments);
  Invocation invocation;
  invocation.subcommand = &subcommand;
  invocation.folder = current_folder();

  // CLI11 must never see the command: it would rewrite arguments such as "[1,2]".
  if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end()) {
    if (!subcommand.is_configured())
      throw UsageError(fmt::format("{} takes no command after \"--\"", subcommand.name));
    invocation.options.values[find_option("command")] = {{.words = {dashes + 1, arguments.end()},
                                                          .is_array = true,
                                                          .base = invocation.folder,
                                                          .origin = "after \"--\""}};
    arguments.erase(dashes, arguments.end());
  }

  CLI::App app(std::string(subcommand.help));
  app.allow_extras()->footer(std::string(subcommand.examples));
  app.formatter(std::make_shared<HelpFormatter>(
      std::string(trim(fmt::format("{} [OPTIONS] {}{}", subcommand.name, subcommand.operand,
                                   subcommand.is_configured() ? " [-- COMMAND [ARG...]]" : "")))));
  for (const Option* option : subcommand.flags()) add_flag(app, *option, invocation);
  if (const Subcommand::Switch& own = subcommand.own_switch; !own.name.empty())
    app.add_flag(names_of(own.name, own.letter), invocation.has_switch, std::string(own.help));
  if (subcommand.is_configured()) {
    app.add_option_function<std::string>(
           "-c,--config", [&](const std::string& path) { invocation.config = path; },
           "Use this file in place of reloader.toml")
        ->type_name("FILE");
  }
  try {
    app.parse(Arguments(arguments.rbegin(), arguments.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return std::nullopt;
  } catch (const CLI::Error& error) {
    throw UsageError(fmt::format("{}; see \"reloader {} --help\"", error.what(), subcommand.name));
  }
  take_operands(app, arguments, invocation);
  return invocation;
}

}  // namespace reloader
