#include "supervisor/terminal/escapes.hpp"

#include <algorithm>
#include <cctype>

namespace reloader {
namespace {

/// The length of the colour or cursor sequence that `text` starts with, or 0.
std::size_t escape_sequence_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t last = text.find_first_not_of("0123456789;:?", 2);
  return last != std::string_view::npos && std::isalpha(static_cast<unsigned char>(text[last])) != 0
             ? last + 1
             : 0;
}

}  // namespace

std::string without_colour(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t sequence = escape_sequence_length(text);
    if (sequence == 0) plain += text.front();
    text.remove_prefix(std::max<std::size_t>(sequence, 1));
  }
  return plain;
}

}  // namespace reloader
