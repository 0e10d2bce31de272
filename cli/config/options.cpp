#include "cli/config/options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/config/values.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

using enum Option::Shape;
using enum Option::Place;
using S = Settings&;
using V = const Value&;

constexpr std::string_view kExitPolicies = "wait restart quit";

bool is_on(V value) {
  return value.text() == "true";
}

std::string to_path(V value) {
  if (value.text().empty()) throw UsageError("the path is empty");
  const bool in_home = value.text().starts_with("~/") && environment_value("HOME");
  return absolute_path(in_home ? *environment_value("HOME") + value.text().substr(1) : value.text(),
                       value.base);
}

ExitPolicy to_exit_policy(V value) {
  return static_cast<ExitPolicy>(parse_choice(value.text(), kExitPolicies));
}

/// An empty string takes back a default from further up.
std::optional<Command> to_optional_command(S settings, V value) {
  return !value.is_array && value.text().empty() ? std::nullopt
                                                 : std::optional(to_command(value, settings.cwd));
}

void set_cwd(S settings, V value) {
  settings.cwd = to_path(value);
  if (!is_folder(*settings.cwd)) throw UsageError("there is no folder " + *settings.cwd);
}

void add_variable(S settings, V value) {
  const std::size_t equals = value.text().find('=');
  if (equals == 0 || equals == std::string::npos)
    throw UsageError(fmt::format("\"{}\" is not NAME=VALUE", value.text()));
  settings.service.child.env[value.text().substr(0, equals)] = value.text().substr(equals + 1);
}

bool is_program(const std::string& path) {
  return is_file(path) && ::access(path.c_str(), X_OK) == 0;
}

void add_check(S settings, V value) {
  if (!value.is_array && (value.text().starts_with("http://") || value.text().starts_with("https://"))) {
    settings.smoke.checks.emplace_back(parse_url(value.text()));
  } else if (!value.is_array && value.text().starts_with('/') && !contains(value.text(), " ") &&
             !is_program(value.text())) {
    settings.smoke.checks.emplace_back(Url{{}, {}, parse_url("http://localhost" + value.text()).target});
  } else {
    settings.smoke.checks.emplace_back(to_command(value, std::nullopt));
  }
}

void set_reloads(S settings, V value) {
  settings.smoke.reloads = parse_number<int>(value.text()).value_or(-1);
  if (settings.smoke.reloads < 0)
    throw UsageError(fmt::format("\"{}\" is not a whole number of 0 or more", value.text()));
}

/// With several services, the shortest wins.
void set_interval(S settings, V value) {
  settings.process.interval =
      std::min(settings.process.interval.value_or(Duration::max()), parse_positive_duration(value.text()));
}

// Values are applied in this order, so `cwd` comes before the commands.
// clang-format off
constexpr std::array kOptions = std::to_array<Option>({
  {"cwd", 0, single, file_only, "PATH", "Where the commands run", set_cwd},
  {"command", 0, command, file_only, "CMD", "What to supervise",
   [](S s, V v) { s.service.child.command = to_command(v, s.cwd); }},
  {"after", 0, list, file_only, "SERVICE", "Start once these services are ready",
   [](S s, V v) { s.service.after.push_back(v.text()); }},

  {"watch", 'w', list, anywhere, "PATH", "Watch this path or glob in place of the project root",
   [](S s, V v) { s.service.trees.watch.push_back(to_path(v)); }},
  {"ext", 'e', list, anywhere, "LIST", "In trees, watch only these extensions, as in py,html",
   [](S s, V v) { std::ranges::move(parse_extensions(v.text()), std::back_inserter(s.service.trees.extensions)); }},
  {"ignore", 'i', list, anywhere, "GLOB", "Ignore what this gitignore pattern matches",
   [](S s, V v) { s.service.trees.ignore.push_back({v.text(), v.base, v.origin}); }},
  {"no-gitignore", 0, flag, anywhere, "", "Skip the ignore rules of git",
   [](S s, V v) { s.service.trees.use_gitignore = !is_on(v); }},
  {"trace", 0, flag, anywhere, "", "Watch only the files that the child and the build use",
   [](S s, V v) { s.service.child.trace = is_on(v); }},
  {"no-preload", 0, flag, anywhere, "", "Load no library into the child and the build to see what they use",
   [](S s, V v) { s.service.child.preload = !is_on(v); }},
  {"poll", 0, flag, anywhere, "", "Use no kernel events",
   [](S s, V v) { s.process.poll |= is_on(v); }},
  {"interval", 0, single, anywhere, "TIME", "Period of the modification-time check (500ms)", set_interval},
  {"debounce", 0, single, anywhere, "TIME", "A fixed quiet time before a restart (adaptive)",
   [](S s, V v) { s.service.debounce = parse_duration(v.text()); }},

  {"build", 0, command, anywhere, "CMD", "Run this before the first start and after each change",
   [](S s, V v) { s.service.child.build = to_optional_command(s, v); }},
  {"before-reload", 0, command, anywhere, "CMD", "Run this before each stop for a reload",
   [](S s, V v) { s.service.before_reload = to_optional_command(s, v); }},
  {"signal", 0, single, anywhere, "NAME", "Stop the child with this signal (TERM)",
   [](S s, V v) { s.service.stop_signal = parse_child_signal(v.text()); }},
  {"stop-timeout", 0, single, anywhere, "TIME", "Then use SIGKILL after this long (5s)",
   [](S s, V v) { s.service.stop_timeout = parse_duration(v.text()); }},
  {"reload-signal", 0, single, anywhere, "NAME", "Send this signal in place of a restart",
   [](S s, V v) { s.service.reload_signal = parse_child_signal(v.text()); }},
  {"on-success", 0, single, anywhere, kExitPolicies, "When the child exits with 0 (wait)",
   [](S s, V v) { s.service.on_success = to_exit_policy(v); }},
  {"on-failure", 0, single, anywhere, kExitPolicies, "When the child fails (wait)",
   [](S s, V v) { s.service.on_failure = to_exit_policy(v); }},
  {"on-busy", 0, single, anywhere, "restart queue", "When a change comes while the command runs (restart)",
   [](S s, V v) { s.service.queues = parse_choice(v.text(), "restart queue") == 1; }},
  {"postpone", 0, flag, anywhere, "", "Do not start until the first change",
   [](S s, V v) { s.service.postpones = is_on(v); }},
  {"warm", 0, flag, anywhere, "", "Keep the next start booted as far as is safe",
   [](S s, V v) { s.service.warms = is_on(v); }},
  {"env", 0, variables, anywhere, "NAME=VALUE", "Set a variable", add_variable},
  {"env-file", 0, list, anywhere, "FILE", "Load variables from this file at each start, and watch it",
   [](S s, V v) { s.service.child.env_files.push_back(to_path(v)); }},

  {"ready", 0, single, own_service, "SPEC", "port (the default), tcp:PORT, http://URL, log:TEXT, cmd:CMD, notify, alive:TIME or exit",
   [](S s, V v) { s.service.child.ready = parse_ready(v.text()); }},
  {"ready-timeout", 0, single, anywhere, "TIME", "How long getting ready may take (30s)",
   [](S s, V v) { s.service.ready_timeout = parse_positive_duration(v.text()); s.service.has_ready_timeout = true; }},
  {"listen", 0, list, own_service, "[HOST:]PORT", "Hold this socket across restarts and pass it as systemd does",
   [](S s, V v) { s.service.child.listen.push_back(parse_endpoint(v.text())); }},
  {"proxy", 0, single, own_service, "[HOST:]PORT", "Open a front door that holds requests during restarts",
   [](S s, V v) { s.service.child.proxy = parse_endpoint(v.text()); }},
  {"no-live-reload", 0, flag, anywhere, "", "Let the proxy change no page",
   [](S s, V v) { s.service.live_reload = !is_on(v); }},

  {"foreground", 0, flag, anywhere, "", "Hand the child the terminal at once, not on demand",
   [](S s, V v) { s.service.child.foreground = is_on(v); }},
  {"clear", 0, flag, anywhere, "", "Clear the screen at each change",
   [](S s, V v) { s.process.clear |= is_on(v); }},
  {"bell", 0, flag, anywhere, "", "Ring the bell on a failure",
   [](S s, V v) { s.process.bell |= is_on(v); }},
  {"verbose", 'v', flag, anywhere, "", "Say more",
   [](S s, V v) { s.process.verbose |= is_on(v); }},
  {"quiet", 'q', flag, anywhere, "", "Say only what is wrong",
   [](S s, V v) { s.process.quiet |= is_on(v); }},
  {"log-format", 0, single, anywhere, "text json", "How our own messages look (text)",
   [](S s, V v) { s.process.json_log = parse_choice(v.text(), "text json") == 1; }},
  {"loop", 0, single, anywhere, kBackendNames, "The back end of the event loop (the first)",
   [](S s, V v) { s.process.backend = built_backends().at(parse_choice(v.text(), kBackendNames)); }},

  {"check", 0, commands, smoke, "CMD|URL", "Once ready: a command that must exit 0, or a URL or /path that must give 2xx", add_check},
  {"reloads", 0, single, smoke, "N", "Restart and check this many more times (0)", set_reloads},
  {"timeout", 0, single, smoke, "TIME", "Limit for the whole run (5m)",
   [](S s, V v) { s.smoke.timeout = parse_positive_duration(v.text()); }},
  {"junit", 0, single, smoke, "FILE", "Write a JUnit XML report",
   [](S s, V v) { s.smoke.junit = to_path(v); }},
});
// clang-format on

}  // namespace

std::span<const Option> all_options() {
  return kOptions;
}

const Option* find_option(std::string_view name) {
  const auto* const found = std::ranges::find(kOptions, name, &Option::name);
  return found == kOptions.end() ? nullptr : found;
}

Command to_command(const Value& value, const std::optional<std::string>& cwd) {
  if (value.words.empty() || trim(value.text()).empty()) throw UsageError("the command is empty");
  return {value.words, !value.is_array, value.from_file ? cwd.value_or(value.base) : value.base};
}

void Layer::overlay(const Layer& upper) {
  for (const auto& [option, more] : upper.values) {
    std::vector<Value>& mine = values[option];
    if (option->name != "ignore" && option->name != "env") mine.clear();
    mine.insert(mine.end(), more.begin(), more.end());
  }
  if (upper.rules) rules = upper.rules;
}

void Layer::apply_to(Settings settings) const {
  for (const auto& [option, list] : values) {
    for (const Value& value : list) {
      try {
        option->apply(settings, value);
      } catch (const UsageError& error) {
        throw UsageError(value.from_file ? fmt::format("{}: {}: {}", value.origin, option->name, error.what())
                                         : fmt::format("{}: {}", value.origin, error.what()));
      }
    }
  }
  settings.service.watches_default_tree = !values.contains(find_option("watch"));
  settings.service.rules = rules.value_or(std::vector<Rule>());
  for (Rule& rule : settings.service.rules) {
    if (rule.run && settings.cwd) rule.run->folder = *settings.cwd;
  }
}

void Layer::check() const {
  ServiceSettings service;
  ProcessSettings process;
  SmokeSettings smoke_settings;
  apply_to({service, process, smoke_settings});
}

}  // namespace reloader
