#include "loop/base/text.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "loop/base/fd.hpp"

namespace reloader {
namespace {

bool is_control(char c) {
  return std::iscntrl(static_cast<unsigned char>(c)) != 0;
}

/// The length of the colour or cursor sequence that `text` starts with, or 0.
std::size_t escape_sequence_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t last = text.find_first_not_of("0123456789;:?", 2);
  return last != std::string_view::npos && std::isalpha(static_cast<unsigned char>(text[last])) != 0
             ? last + 1
             : 0;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string_view> lines;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    std::string_view line = text.substr(start, end - start);
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
    start = end + 1;
  }
  return lines;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_one_of(std::string_view word, std::string_view spaced_list) {
  for (std::size_t at = 0; !word.empty() && (at = spaced_list.find(word, at)) != std::string_view::npos;
       ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || spaced_list[at - 1] == ' ') && (end == spaced_list.size() || spaced_list[end] == ' '))
      return !contains(word, " ");
  }
  return false;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    if (c == '\n') {
      shown += "\\n";
    } else if (is_control(c)) {
      shown += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string without_colour(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t sequence = escape_sequence_length(text);
    if (sequence == 0) plain += text.front();
    text.remove_prefix(std::max<std::size_t>(sequence, 1));
  }
  return plain;
}

std::string escape_markup(std::string_view bytes) {
  const std::string valid = boost::locale::conv::utf_to_utf<char>(without_colour(bytes));
  std::string escaped;
  for (std::string_view rest = valid; !rest.empty();) {
    const char c = rest.front();
    std::size_t length = 1;
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {  // XML forbids these two.
      length = 3;
    } else if (contains("&<>\"'", {&c, 1})) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else if (!is_control(c) || c == '\n' || c == '\t') {
      escaped += c;
    }
    rest.remove_prefix(length);
  }
  return escaped;
}

std::string random_token() {
  std::uint64_t bits = 0;
  checked(::getentropy(&bits, sizeof bits), "cannot get random bytes");
  return fmt::format("{:016x}", bits);
}

std::optional<std::string> environment_value(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace reloader
