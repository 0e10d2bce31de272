#include <set>

#include "cli/commands/commands.hpp"
#include "cli/config/values.hpp"
#include "loop/base/text.hpp"
#include "tests/unit/support.hpp"

namespace reloader {
namespace {

using Names = std::set<std::string>;

/// The word that follows `marker` in each list item of a manual page.
Names items_in(const std::string& page, std::string_view marker) {
  const std::string text = read_file(RELOADER_SOURCE "/man/" + page, 1 << 20).value_or("");
  Names names;
  for (const std::string_view line : lines_of(text)) {
    const std::size_t at = line.find(marker);
    if (line.starts_with(".It ") && at != std::string_view::npos && !contains(line, " Ta "))
      names.emplace(split(line.substr(at + marker.size()), " ").at(0));
  }
  return names;
}

TEST_CASE("the manual lists exactly the commands, flags and keys that exist") {
  Names commands;
  Names flags{"config", "json", "detach", "follow", "help", "version"};
  Names keys{"match", "run", "then"};
  for (const Subcommand& command : all_subcommands()) {
    commands.emplace(command.name);
    for (const Option* option : command.flags()) flags.emplace(option->name);
  }
  for (const Option& option : all_options()) keys.emplace(option.name);
  CHECK(items_in("reloader.1", ".It Cm ") == commands);
  CHECK(items_in("reloader.1", "Fl -") == flags);
  Names documented = items_in("reloader.toml.5", ".It Ic ");
  CHECK(documented == keys);
}

TEST_CASE("durations need a unit") {
  CHECK(parse_duration("250ms") == 250ms);
  CHECK(parse_duration(" 1.5 s") == 1500ms);
  CHECK(parse_duration("1m") == 60s);
  for (const char* bad : {"", "5", "s", "-1s", "1e3s", "1.2.3s", "1d", "99999999999999999999s"})
    CHECK_THROWS_AS(parse_duration(bad), UsageError);
}

TEST_CASE("a signal has three spellings") {
  for (const char* text : {"TERM", "sigterm", "15"}) CHECK(parse_child_signal(text) == SIGTERM);
  for (const char* bad : {"", "0", "32", "99", "STOP", "SIG"})
    CHECK_THROWS_AS(parse_child_signal(bad), UsageError);
}

TEST_CASE("endpoints and URLs") {
  CHECK(parse_endpoint("80") == Endpoint{"", 80});
  CHECK(parse_endpoint("[::1]:8080") == Endpoint{"::1", 8080});
  for (const char* bad : {"", "0", "65536", "::1:80", "host", "http://a:1"})
    CHECK_THROWS_AS(parse_endpoint(bad), UsageError);
  CHECK(parse_url("http://[::1]?a#b") == Url{{"::1", 80}, "[::1]", "/?a"});
  CHECK_THROWS_AS(parse_url("http://localhost/\r\nX: 1"), UsageError);
}

}  // namespace
}  // namespace reloader
