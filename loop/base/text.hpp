#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reloader {

/// The non-empty pieces of `text` between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The lines of a text file, empty ones too, without a BOM or line endings.
std::vector<std::string_view> lines_of(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
bool contains(std::string_view text, std::string_view part);

/// Whether `word` is in a list such as "c cc cpp".
bool is_one_of(std::string_view word, std::string_view spaced_list);

bool is_control(char c);

/// `text` with control characters spelled out, so that it cannot drive a terminal.
std::string printable(std::string_view text);

std::string to_hex(std::uint64_t number, int digits);

/// Sixteen hex digits that nobody can guess.
std::string random_token();

/// The value of an environment variable that is set and not empty.
std::optional<std::string> environment_value(const char* name);

/// The number that the whole of `text` spells.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace reloader
