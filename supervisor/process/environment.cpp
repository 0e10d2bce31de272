#include "supervisor/process/environment.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "loop/base/fd.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

constexpr std::size_t kLargestSettingsFile = std::size_t{1} << 20;
constexpr std::size_t kLongestVariable = 128 * std::size_t{1024} - 1;  // The kernel's limit for one string.

/// Reads one assignment at a time; a quoted value may take several lines.
class EnvFileReader {
 public:
  EnvFileReader(std::string_view text, const std::string& path) : lines_(lines_of(text)), path_(path) {}

  void read_into(Environment& environment) {
    for (; at_ < lines_.size(); ++at_) {
      first_line_ = at_ + 1;
      const std::string_view line = lines_[at_];
      if (contains(trim(line), "\r"))
        fail("a line ends in a carriage return alone; save the file with LF or CRLF");
      if (trim(line).empty() || trim(line).starts_with('#')) continue;
      const std::size_t equals = line.find('=');
      if (equals == std::string_view::npos) fail("expected NAME=value");
      const std::string name = read_name(trim(line.substr(0, equals)));
      environment[name] = read_value(line.substr(equals + 1));
      if (name.size() + 1 + environment[name].size() > kLongestVariable)
        fail("a variable can hold 128 KiB at most");
    }
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw UsageError(fmt::format("{}:{}: {}", path_, first_line_, problem));
  }

  std::string read_name(std::string_view name) const {
    if (name.starts_with("export ") || name.starts_with("export\t")) name = trim(name.substr(6));
    const auto is_allowed = [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_.-", {&c, 1});
    };
    if (name.empty() || !std::ranges::all_of(name, is_allowed))
      fail(fmt::format("\"{}\" is not a variable's name", name));
    return std::string(name);
  }

  std::string read_value(std::string_view text) {
    const std::string_view value = trim(text);
    if (value.starts_with('"') || value.starts_with('\''))
      return read_quoted(text.substr(text.find(value[0]) + 1), value[0]);
    return std::string(trim(text.substr(0, std::min(text.find(" #"), text.find("\t#")))));
  }

  std::string read_quoted(std::string_view rest, char quote) {
    std::string value;
    while (!rest.starts_with(quote)) {
      if (rest.empty()) {
        if (++at_ == lines_.size()) fail(fmt::format("the quote {} is never closed", quote));
        rest = lines_[at_];
        value += '\n';
        continue;
      }
      constexpr std::string_view escaped = "nrt\"\\$";
      constexpr std::string_view meant = "\n\r\t\"\\$";
      const bool may_escape = quote == '"' && rest.size() > 1 && rest[0] == '\\';
      const std::size_t escape = may_escape ? escaped.find(rest[1]) : std::string_view::npos;
      value += escape == std::string_view::npos ? rest[0] : meant[escape];
      rest.remove_prefix(escape == std::string_view::npos ? 1 : 2);
    }
    if (const std::string_view after = trim(rest.substr(1)); !after.empty() && !after.starts_with('#')) {
      fail("text follows the closing quote; quote the whole value");
    }
    return value;
  }

  std::vector<std::string_view> lines_;
  const std::string& path_;
  std::size_t at_ = 0;
  std::size_t first_line_ = 0;
};

}  // namespace

std::string read_settings_file(const std::string& path) {
  if (exists(path) && !is_file(path) && path != "/dev/null")
    throw UsageError(path + " is not a regular file");
  const auto text = read_file(path, kLargestSettingsFile + 1);
  if (!text) throw UsageError(fmt::format("cannot read {}: {}", path, describe_errno(errno)));
  if (text->size() > kLargestSettingsFile) throw UsageError(path + " is larger than the limit of 1 MiB");
  if (text->find('\0') != std::string::npos)
    throw UsageError(path + " holds NUL bytes, as UTF-16 does; save it as UTF-8");
  return *text;
}

Environment inherited_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  for (const char* name : {"LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES"}) environment.erase(name);
  return environment;
}

void parse_env_file(std::string_view text, const std::string& path, Environment& environment) {
  EnvFileReader(text, path).read_into(environment);
}

}  // namespace reloader
