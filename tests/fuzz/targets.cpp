#include "tests/fuzz/targets.hpp"

#include <array>
#include <stdexcept>

#include "cli/config/config_file.hpp"
#include "cli/config/values.hpp"
#include "loop/base/text.hpp"
#include "supervisor/control/protocol.hpp"
#include "supervisor/http/markup.hpp"
#include "supervisor/http/parser.hpp"
#include "supervisor/process/env_file.hpp"
#include "supervisor/proxy/content_policy.hpp"
#include "supervisor/proxy/page_rewriter.hpp"

namespace reloader::fuzz {
namespace {

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

/// A refusal is as good as a result.
void attempt(const std::function<void()>& parse) {
  try {
    parse();
  } catch (const UsageError& error) {
    require(*error.what() != '\0', "a refusal says why");
  }
}

void gitignore(std::string_view input) {
  const std::string path = "/p/" + std::string(input.substr(0, input.find('\n')));
  IgnoreList list;
  list.add_file(input, "/p", "rules");
  list.covers(path, "/p");
  list.names(path);
  compile_patterns({{std::string(input), "/p/q", ""}}).covers(path, "/");
  const Glob glob(input.substr(input.find('\n') + 1));
  require(!glob.matches(path.substr(3)) || path.size() == 3 || glob.covers(path.substr(3)),
          "what matches is covered");
  glob.reaches_into(path);
}

void env_file(std::string_view input) {
  Environment environment;
  attempt([&] { parse_env_file(input, "vars", environment); });
  for (const auto& [name, value] : environment)
    require(!name.empty() && !contains(name, "="), "names are names");
}

void values(std::string_view input) {
  attempt([&] { require(parse_duration(input) >= 0s, "durations are not negative"); });
  attempt([&] { require(parse_endpoint(input).port != 0, "ports are not 0"); });
  attempt([&] { require(!contains(parse_url(input).text(), "\n"), "a URL cannot add a field"); });
  attempt([&] { parse_ready(input); });
  attempt([&] { parse_child_signal(input); });
  attempt([&] { parse_extensions(input); });
  const Command command{{std::string(input)}, true, "/"};
  command.arguments();
  require(command.argv(true).back().size() >= input.size(), "shell text only grows");
  require(escape_markup(input).find_first_of("<>\"") == std::string::npos, "escaped text has no markup");
}

void config(std::string_view input) {
  attempt([&] { parse_config_file(input, "reloader.toml", "/nowhere"); });
}

void control_message(std::string_view input) {
  control::parse_request(input);
  control::parse_reply(input);
  Status status;
  status.output = input;
  require(control::parse_reply(control::format_reply({control::ServiceReport::from(status)})).has_value(),
          "replies are JSON");
}

struct Framed {
  bool is_done;
  bool is_passed_on;
  std::size_t used;
  std::size_t body_start;
  std::string head;
  std::string content;
  bool operator==(const Framed&) const = default;
};

/// Parses a message that arrives `step` bytes at a time.
Framed frame(HttpParser::Kind kind, std::string_view input, std::size_t step) {
  HttpParser parser(kind);
  Framed framed{};
  for (std::size_t end = 0;
       end < input.size() && !parser.is_done() && parser.fault() == HttpParser::Fault::none;) {
    end = std::min(end + step, input.size());
    framed.used += parser.parse_head(input.substr(framed.used, end - framed.used));
    if (parser.has_head() && framed.body_start == 0) framed.body_start = framed.used;
    if (parser.has_head())
      framed.used += parser.parse_body(input.substr(framed.used, end - framed.used), &framed.content);
  }
  framed.is_done = parser.is_done();
  framed.is_passed_on = parser.has_proper_framing();
  framed.head = parser.head().serialize();
  return framed.is_done ? framed : Framed{};
}

void http_framing(std::string_view input) {
  for (const auto kind : {HttpParser::Kind::request, HttpParser::Kind::response}) {
    const Framed whole = frame(kind, input, input.size());
    require(whole == frame(kind, input, 1), "framing does not depend on how the bytes arrive");
    if (!whole.is_done || !whole.is_passed_on) continue;
    const std::size_t body = whole.body_start;
    const std::string forwarded = whole.head + std::string(input.substr(body, whole.used - body));
    require(frame(kind, forwarded, forwarded.size()).content == whole.content,
            "what is forwarded means the same");
  }
}

void page(std::string_view input) {
  const std::string tag = "\x01tag\x01";
  if (contains(input, "\x01")) return;
  for (const std::size_t step : {std::size_t{3}, input.size()}) {
    PageRewriter rewriter({}, tag, true);
    std::string output;
    for (std::size_t at = 0; at < input.size(); at += step)
      output += rewriter.feed(input.substr(at, step), false);
    output += rewriter.feed({}, true);
    if (rewriter.injects()) output.erase(output.find(tag), tag.size());
    require(output == input, "a page only gains the tag");
  }
  HttpHead compressed;
  compressed.set("Content-Encoding", "gzip");
  PageRewriter(compressed, tag, true).feed(input, true);
  allow_live_reload(input, "localhost", "nonce");
}

}  // namespace

std::span<const Target> targets() {
  static constexpr std::array<Target, 7> kTargets{{{"gitignore", gitignore},
                                                   {"env", env_file},
                                                   {"values", values},
                                                   {"config", config},
                                                   {"control", control_message},
                                                   {"http", http_framing},
                                                   {"page", page}}};
  return kTargets;
}

}  // namespace reloader::fuzz
