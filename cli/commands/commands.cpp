#include "cli/commands/commands.hpp"

#include <array>

namespace reloader {

std::span<const Subcommand> all_subcommands() {
  using enum Subcommand::Takes;
  static constexpr std::array kSubcommands = std::to_array<Subcommand>({
      {"run",
       run_options,
       "[SERVICE...]",
       "Supervise a command, or what reloader.toml describes",
       "Examples:\n"
       "  reloader run -- ./myserver --port 8080\n"
       "  reloader run --build 'cmake --build build' -- build/server\n"
       "  reloader run --trace --proxy 4000 -- python3 app.py\n"
       "Each long option is also a key of reloader.toml.",
       run_command,
       {"detach", 'd', "Run in the background, and return once all is ready"}},
      {"smoke", smoke_options, "[SERVICE...]", "For CI: start, wait until ready, check, stop, report",
       "Example:\n  reloader smoke --check http://127.0.0.1:8080/health --reloads 2 -- build/server",
       smoke_command},
      {"ls", run_options, "[SERVICE...]", "List the files that are watched, or would be",
       "Example:\n  reloader ls -e py -- python3 app.py", ls_command},
      {"explain", run_options, "PATH", "Say whether a path is watched, and which rule decides",
       "Example:\n  reloader explain build/app.js", explain_command},
      {"status",
       nothing,
       "[SERVICE]",
       "Show the services that run in this project",
       "",
       control_command,
       {"json", 0, "Print JSON"}},
      {"restart", nothing, "[SERVICE]", "Restart a service, or all", "", control_command},
      {"wait", nothing, "[SERVICE]", "Return once the latest code is running and ready",
       "Example:\n  git pull && reloader wait && curl localhost:8080", control_command},
      {"stop", nothing, "[SERVICE]", "Stop a service, or all and reloader with them", "", control_command},
      {"pause", nothing, "[SERVICE]", "Let changes wait", "", control_command},
      {"resume", nothing, "[SERVICE]", "Act on the changes that have waited, and on all further ones", "",
       control_command},
      {"logs",
       nothing,
       "[SERVICE]",
       "Print the latest output",
       "",
       logs_command,
       {"follow", 'f', "Go on printing it as it comes"}},
      {"attach", nothing, "[SERVICE]", "Join this terminal to a service; Ctrl-] leaves it", "",
       attach_command},
      {"init", nothing, "", "Write a reloader.toml for this project", "", init_command},
      {"completions", nothing, "bash|zsh|fish", "Print completions for a shell",
       "Example:\n  source <(reloader completions bash)", completions_command},
  });
  return kSubcommands;
}

}  // namespace reloader
