#include "supervisor/process/env_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

constexpr std::size_t kLongestVariable = 128 * std::size_t{1024} - 1;  // The kernel's limit for one string.
constexpr std::string_view kTooLong = "a variable can hold 128 KiB at most";
constexpr int kDeepestDefault = 8;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool ends_value(std::string_view rest) {
  return trim(rest).empty() || trim(rest).starts_with('#');
}

/// Reads one assignment at a time; a quoted value may take several lines.
class EnvFileReader {
 public:
  EnvFileReader(std::string_view text, const std::string& path, Environment& environment,
                const Environment& overrides)
      : lines_(lines_of(text)), path_(path), environment_(environment), overrides_(overrides) {}

  std::vector<std::string> read() {
    for (; at_ < lines_.size(); ++at_) {
      first_line_ = at_ + 1;
      const std::string_view line = lines_[at_];
      if (contains(trim(line), "\r"))
        fail("a line ends in a carriage return alone; save the file with LF or CRLF");
      if (ends_value(line)) continue;
      const std::size_t equals = line.find_first_of("=#");
      const bool has_value = equals != std::string_view::npos && line[equals] == '=';
      const std::string name = read_name(trim(line.substr(0, equals)), has_value);
      if (!has_value) continue;  // It keeps what it has inherited.
      const std::string value = read_value(line.substr(equals + 1));
      if (name.size() + 1 + value.size() > kLongestVariable) fail(kTooLong);
      environment_[name] = value;
    }
    return std::move(warnings_);
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw UsageError(fmt::format("{}:{}: {}", path_, first_line_, problem));
  }

  std::string read_name(std::string_view name, bool has_value) const {
    if (name.starts_with("export ") || name.starts_with("export\t")) name = trim(name.substr(6));
    if (!name.empty() &&
        std::ranges::all_of(name, [](char c) { return is_name_character(c) || c == '.' || c == '-'; }))
      return std::string(name);
    fail(has_value ? fmt::format("\"{}\" is not a variable's name", name) : "expected NAME=value");
  }

  std::string read_value(std::string_view text) {
    const std::string_view value = trim(text);
    if (value.starts_with('"')) return expand(read_quoted(text.substr(text.find('"') + 1), '"'), true);
    if (!value.starts_with('\''))
      return expand(trim(text.substr(0, std::min(text.find(" #"), text.find("\t#")))), false);
    std::string literal = read_quoted(text.substr(text.find('\'') + 1), '\'');
    for (std::size_t at = 0; (at = literal.find("\\'", at)) != std::string::npos; ++at) literal.erase(at, 1);
    return literal;
  }

  /// The text up to the quote that ends a line, as it is written. Any other is part of the value, as in JSON.
  std::string read_quoted(std::string_view rest, char quote) {
    for (std::string value;; rest = lines_[at_]) {
      bool has_inner_quote = false;
      for (std::size_t at = 0; at < rest.size(); ++at) {
        // In single quotes a backslash is text, and may be the last of it.
        const bool is_escape =
            rest[at] == '\\' &&
            (quote == '"' || (rest.substr(at + 1).starts_with(quote) && !ends_value(rest.substr(at + 2))));
        if (is_escape) {
          ++at;
        } else if (rest[at] == quote && ends_value(rest.substr(at + 1)) && !is_colour_in_json(rest, at)) {
          return value.append(rest.substr(0, at));
        } else {
          has_inner_quote = has_inner_quote || rest[at] == quote;
        }
      }
      if (has_inner_quote) fail("text follows the closing quote; quote the whole value");
      if (++at_ == lines_.size()) fail(fmt::format("the quote {} is never closed", quote));
      value.append(rest) += '\n';
    }
  }

  /// As in "{"a": "#fff"}", where the quote at `at` opens a string and no comment follows it.
  static bool is_colour_in_json(std::string_view rest, std::size_t at) {
    return rest.substr(at + 1).starts_with('#') && trim(rest.substr(0, at)).ends_with(':') &&
           trim(rest).ends_with(rest[at]);
  }

  /// Only `${NAME}` and its forms with a default: a password may hold any other dollar.
  std::string expand(std::string_view text, bool has_escapes, int depth = 0) {
    constexpr std::string_view escaped = "nrt\"\\$";
    constexpr std::string_view meant = "\n\r\t\"\\$";
    std::string value;
    while (!text.empty()) {
      const std::size_t escape =
          has_escapes && text.size() > 1 && text[0] == '\\' ? escaped.find(text[1]) : std::string_view::npos;
      std::size_t length =
          escape != std::string_view::npos || text.starts_with("$$") || text.starts_with("\\$") ? 2 : 1;
      if (const std::size_t reference = depth < kDeepestDefault ? length_of_reference(text) : 0;
          reference > 0) {
        value += look_up(text.substr(0, length = reference), has_escapes, depth);
      } else {
        value += escape != std::string_view::npos ? meant.substr(escape, 1) : text.substr(0, length);
      }
      if (value.size() > kLongestVariable) fail(kTooLong);
      text.remove_prefix(length);
    }
    return value;
  }

  static std::string_view name_in(std::string_view reference) {
    return {reference.begin() + 2,
            std::find_if_not(reference.begin() + 2, reference.end(), is_name_character)};
  }

  /// Of the "${…}" that `text` starts with; 0 if it starts with none.
  static std::size_t length_of_reference(std::string_view text) {
    if (!text.starts_with("${") || name_in(text).empty()) return 0;
    const std::string_view rest = text.substr(2 + name_in(text).size(), 4096);
    if (!rest.starts_with('}') && !rest.starts_with(":-") && !rest.starts_with('-')) return 0;
    int open = 1;
    for (const char& c : rest) {
      open += c == '{' ? 1 : c == '}' ? -1 : 0;
      if (open == 0) return static_cast<std::size_t>(&c + 1 - text.data());
    }
    return 0;
  }

  std::string look_up(std::string_view reference, bool has_escapes, int depth) {
    const std::string name(name_in(reference));
    const std::string_view rest = reference.substr(2 + name.size(), reference.size() - 3 - name.size());
    const Environment& source = overrides_.contains(name) ? overrides_ : environment_;
    if (const auto found = source.find(name);
        found != source.end() && !(found->second.empty() && rest.starts_with(':')))
      return found->second;
    if (!rest.empty()) return expand(rest.substr(rest.find('-') + 1), has_escapes, depth + 1);
    warnings_.push_back(fmt::format("{}:{}: {} is not set, so {} stays as it is written", path_, first_line_,
                                    name, reference));
    return std::string(reference);
  }

  std::vector<std::string_view> lines_;
  const std::string& path_;
  Environment& environment_;
  const Environment& overrides_;
  std::size_t at_ = 0;
  std::size_t first_line_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> parse_env_file(std::string_view text, const std::string& path,
                                        Environment& environment, const Environment& overrides) {
  return EnvFileReader(text, path, environment, overrides).read();
}

}  // namespace reloader
