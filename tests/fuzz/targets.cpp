#include "tests/fuzz/targets.hpp"

#include <sys/shm.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "cli/config/config_file.hpp"
#include "cli/config/values.hpp"
#include "cli/init/guess.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/elf.hpp"
#include "supervisor/access/go_modules.hpp"
#include "supervisor/access/input_rules.hpp"
#include "supervisor/access/installers.hpp"
#include "supervisor/access/python_cache.hpp"
#include "supervisor/access/tracer.hpp"
#include "supervisor/control/protocol.hpp"
#include "supervisor/http/markup.hpp"
#include "supervisor/http/parser.hpp"
#include "supervisor/process/env_file.hpp"
#include "supervisor/proxy/content_policy.hpp"
#include "supervisor/proxy/fields.hpp"
#include "supervisor/proxy/page_rewriter.hpp"
#include "supervisor/ready/own_reloader.hpp"
#include "supervisor/ready/port_choice.hpp"
#include "supervisor/shim/segment.hpp"
#include "supervisor/terminal/escapes.hpp"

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
  control::parse_frame(input);
  const std::string frames = control::format_frames(control::Frame::Kind::keys, input);
  std::string keys;
  std::string_view rest = frames;
  while (const auto frame = control::parse_frame(rest)) {
    keys += frame->bytes;
    rest.remove_prefix(2 + frame->bytes.size());
  }
  require(keys == input, "keys arrive as they were typed");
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

/// A request, and then its response.
void proxy_fields(std::string_view input) {
  HttpParser asked(HttpParser::Kind::request);
  HttpParser answered(HttpParser::Kind::response);
  answered.parse_head(input.substr(asked.parse_head(input)));
  if (!asked.has_head() || !answered.has_head()) return;
  HttpHead request = asked.head();
  HttpHead response = answered.head();
  add_forwarding_fields(request, {input.size() % 2 == 0 ? "127.0.0.1" : "192.0.2.1", 1});
  rewrite_location(response, request, {"127.0.0.1", 8000});
  demand_revalidation(response);
  for (const HttpHead& head : {request, response})
    require(std::ranges::count(head.serialize(), '\n') == std::ssize(head.fields) + 2,
            "no value adds a field");
}

void terminal_output(std::string_view input) {
  const std::string plain = plain_text(input);
  require(plain.find_first_of("\x1b\r\b") == std::string::npos, "plain text cannot drive a terminal");
}

void command_line(std::string_view input) {
  const auto words = split(input, {"\0 ", 2});
  installer_in(words);
  advice_on_own_reloader(words, input, false);
  debugger_ports_in(words);
}

/// The first line names one of a project's files, and the rest is its content.
void project_file(std::string_view input) {
  namespace fs = std::filesystem;
  const std::string_view name = input.substr(0, input.find('\n'));
  const std::string_view content = input.substr(std::min(name.size() + 1, input.size()));
  if (!is_one_of(
          name,
          "Procfile CMakeLists.txt Cargo.toml go.mod go.work package.json Makefile main.py pyproject.toml"))
    return;
  local_modules_in(content);
  const fs::path folder = fs::temp_directory_path() / ("reloader-fuzz-" + random_token());
  fs::create_directory(folder);
  std::ofstream(folder / name) << content;
  classify_binary(folder / name);
  std::optional<Guess> guess;
  attempt([&] { guess = guess_project(folder); });
  fs::remove_all(folder);
  if (guess) parse_config_file(guess->config, "reloader.toml", "/nowhere");
}

/// Any child can write anything into the ring. Each cell whose first byte is odd gets a good seal.
void shim_channel(std::string_view input) {
  IOLoop loop;
  Tracer tracer(loop, "/nowhere");
  PythonCache caches;
  const auto check = [&](const Access& access) {
    require(access.kind <= shim::Kind::gave_up, "a kind is in range");
    if (access.kind < shim::Kind::read) return;
    require(access.path.starts_with('/'), "a file's path is absolute");
    relevance_of({access.kind, access.path}, {"/nowhere", "/nowhere", "/home", "/tmp"});
    caches.note_bytecode(access.path);
    caches.note_source(access.path);
  };
  const Tracer::Channel channel(tracer, check, [] {});
  Environment environment;
  require(channel.instrument(environment, 1), "the shim is there");
  const char* address = environment.at(std::string(shim::kVariable)).c_str();
  shim::Ring& ring = *shim::attach<shim::Ring>(address);
  const std::size_t size = input.copy(ring.bytes.data(), shim::kCapacity);
  for (std::size_t cell = 0; cell < size; cell += shim::kCell) {
    if (input[cell] % 2 != 0) ring.seal_at(cell) = ring.key + cell;
  }
  ring.head = size;
  tracer.drain();
  ::shmdt(&ring);
}

}  // namespace

std::span<const Target> targets() {
  static constexpr std::array kTargets = std::to_array<Target>({
      {"gitignore", gitignore},
      {"env", env_file},
      {"values", values},
      {"config", config},
      {"control", control_message},
      {"http", http_framing},
      {"page", page},
      {"fields", proxy_fields},
      {"output", terminal_output},
      {"command", command_line},
      {"project", project_file},
      {"shim", shim_channel},
  });
  return kTargets;
}

}  // namespace reloader::fuzz
