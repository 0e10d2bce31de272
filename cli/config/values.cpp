#include "cli/config/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "loop/base/text.hpp"
#include "supervisor/process/exit_status.hpp"

namespace reloader {
namespace {

/// Two letters that have changed places are one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::vector<std::size_t>> cost(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t a = 0; a <= from.size(); ++a) {
    for (std::size_t b = 0; b <= to.size(); ++b) {
      std::size_t& best = cost[a][b] = a + b;
      if (a == 0 || b == 0) continue;
      best = std::min(
          {cost[a - 1][b] + 1, cost[a][b - 1] + 1, cost[a - 1][b - 1] + (from[a - 1] == to[b - 1] ? 0 : 1)});
      if (a > 1 && b > 1 && from[a - 1] == to[b - 2] && from[a - 2] == to[b - 1])
        best = std::min(best, cost[a - 2][b - 2] + 1);
    }
  }
  return cost.back().back();
}

std::string bare(std::string_view word) {
  return lowercase(word.substr(std::min(word.find_first_not_of('-'), word.size()), 64));
}

}  // namespace

Duration parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, Duration>, 4> kUnits{
      {{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}}};
  text = trim(text);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view unit = trim(text.substr(digits.size()));
  const auto number = parse_number<double>(digits);
  if (number && unit.empty())
    throw UsageError(fmt::format("\"{0}\" needs a unit, as in {0}ms or {0}s", text));
  for (const auto& [name, length] : kUnits) {
    if (!number || unit != name) continue;
    if (length * *number > 24h * 365) throw UsageError(fmt::format("\"{}\" is longer than a year", text));
    return std::chrono::round<Duration>(length * *number);
  }
  throw UsageError(fmt::format("\"{}\" is not a duration such as 250ms, 1.5s or 1m", text));
}

Duration parse_positive_duration(std::string_view text) {
  const Duration duration = parse_duration(text);
  if (duration < 1ms) throw UsageError(fmt::format("\"{}\" is too short; the least is 1ms", text));
  return duration;
}

int parse_child_signal(std::string_view text) {
  const auto signal = parse_signal(trim(text));
  // libc keeps the numbers between SIGSYS and SIGRTMIN for itself.
  if (!signal || (*signal > SIGSYS && *signal < SIGRTMIN))
    throw UsageError(fmt::format("\"{}\" is not a signal such as TERM, INT, HUP or 15", text));
  if (*signal == SIGSTOP)
    throw UsageError("SIGSTOP only freezes a process; use a signal such as TERM or KILL");
  return *signal;
}

Endpoint parse_endpoint(std::string_view text) {
  text = trim(text);
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  if (in_brackets) host = host.substr(1, host.size() - 2);
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (!port || *port == 0 || host.find_first_of(in_brackets ? "/[] " : ":/[] ") != std::string_view::npos) {
    throw UsageError(fmt::format(
        "\"{}\" is not [HOST:]PORT with a port from 1 to 65535, such as 8080 or [::1]:8080", text));
  }
  return {std::string(host), *port};
}

Url parse_url(std::string_view text) {
  constexpr std::string_view scheme = "http://";
  if (!text.starts_with(scheme))
    throw UsageError(fmt::format("\"{}\" is not an http:// URL; for anything else, check with curl", text));
  if (contains(text, " ") || printable(text) != text)
    throw UsageError(fmt::format("\"{}\" holds a space or a control character; write a space as %20", text));
  const std::string_view rest = text.substr(scheme.size(), text.find('#') - scheme.size());
  const std::string authority(rest.substr(0, rest.find_first_of("/?")));
  const std::string target(rest.substr(authority.size()));
  if (authority.empty()) throw UsageError(fmt::format("\"{}\" names no host", text));
  const bool has_port = contains(authority, ":") && !authority.ends_with(']');
  return {parse_endpoint(has_port ? authority : authority + ":80"), authority,
          target.starts_with('/') ? target : '/' + target};
}

ReadySpec parse_ready(std::string_view text) {
  const std::string kind = lowercase(text.substr(0, text.find(':')));
  const std::string_view rest = text.substr(std::min(kind.size() + 1, text.size()));
  if (kind == "port" && rest.empty()) return ready::Port{};
  if (kind == "notify" && rest.empty()) return ready::Notify{};
  if (kind == "exit" && rest.empty()) return ready::Exit{};
  if (kind == "cmd" && !trim(rest).empty()) return ready::Check{std::string(rest)};
  if (kind == "tcp") return ready::Port{parse_endpoint(rest)};
  if (text.starts_with("http")) return ready::Http{parse_url(text)};
  if (kind == "alive") return ready::Alive{parse_duration(rest)};
  if (kind == "log" && !rest.empty()) return ready::Log{std::string(rest)};
  throw UsageError(
      fmt::format("\"{}\" is none of port, tcp:[HOST:]PORT, http://URL, log:TEXT, cmd:COMMAND, notify, "
                  "alive:TIME and exit",
                  text));
}

std::vector<std::string> parse_extensions(std::string_view text) {
  std::vector<std::string> extensions;
  for (std::string_view extension : split(text, ", ")) {
    if (extension.starts_with('*')) extension.remove_prefix(1);
    if (extension.starts_with('.')) extension.remove_prefix(1);
    extensions.emplace_back(extension);
  }
  const auto is_bad = [](const std::string& each) {
    return each.empty() || each.find_first_of("/*?[{") != std::string::npos;
  };
  if (extensions.empty() || std::ranges::any_of(extensions, is_bad))
    throw UsageError(fmt::format("\"{}\" is not a list of extensions such as py,html", text));
  return extensions;
}

std::size_t parse_choice(std::string_view text, std::string_view choices) {
  const auto words = split(choices, " ");
  const auto found = std::ranges::find(words, lowercase(trim(text)));
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  const std::vector<std::string> names(words.begin(), words.end());
  throw UsageError(fmt::format("\"{}\" is not one of {}{}", text, join(names, ", "), suggest(text, names)));
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string typed = bare(word);
  const auto distance_to = [&](const std::string& candidate) {
    return typed.size() >= 3 && bare(candidate).starts_with(typed) ? 0
                                                                   : edit_distance(typed, bare(candidate));
  };
  const auto nearest = std::ranges::min_element(candidates, {}, distance_to);
  const bool is_near =
      nearest != candidates.end() && distance_to(*nearest) <= std::max<std::size_t>(1, typed.size() / 4);
  return is_near ? fmt::format("; did you mean \"{}\"?", *nearest) : "";
}

}  // namespace reloader
