#include "supervisor/terminal/escapes.hpp"

#include <algorithm>
#include <utility>

namespace reloader {
namespace {

/// The length of the ECMA-48 sequence that `text` starts with. One that is cut off ends with its line.
std::size_t length_of_sequence(std::string_view text) {
  const auto end_of_range = [&](std::size_t at, char low, char high) {
    while (at < text.size() && text[at] >= low && text[at] <= high) ++at;
    return std::min(at + 1, text.size());
  };
  if (text.starts_with("\x1b[")) return end_of_range(2, ' ', '?');
  if (text.size() < 2 || std::string_view("]PX^_").find(text[1]) == std::string_view::npos)
    return end_of_range(1, ' ', '/');
  const std::size_t end = std::min(text.find_first_of("\a\x1b\n", 2), text.size());
  return end +
         (text.substr(end).starts_with('\a') ? 1 : 0);  // The other terminator is a sequence of its own.
}

}  // namespace

std::string plain_text(std::string_view output) {
  std::string plain;
  std::size_t line_start = 0;
  bool has_returned = false;
  while (!output.empty()) {
    const char c = output.front();
    output.remove_prefix(c == '\x1b' ? length_of_sequence(output) : 1);
    if (c == '\r') {
      has_returned = true;
    } else if (c == '\b') {
      if (plain.size() > line_start) plain.pop_back();
    } else if (c != '\x1b') {
      if (std::exchange(has_returned, false) && c != '\n') plain.erase(line_start);
      plain += c;
      if (c == '\n') line_start = plain.size();
    }
  }
  return plain;
}

}  // namespace reloader
