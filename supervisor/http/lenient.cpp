#include "supervisor/http/lenient.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

constexpr std::size_t kLongestChunkLine = 4096;

}  // namespace

std::optional<std::size_t> length_of_lenient_head(std::string_view input) {
  for (std::size_t at = input.find('\n'); at != std::string_view::npos; at = input.find('\n', at + 1)) {
    if (input.substr(at).starts_with("\n\n")) return at + 2;
    if (input.substr(at).starts_with("\n\r\n")) return at + 3;
  }
  return std::nullopt;
}

std::string repair_response_head(std::string_view head) {
  std::string repaired;
  std::string_view length;
  for (const std::string_view line : lines_of(head)) {
    const std::size_t colon = line.find(':');
    if (repaired.empty()) {
      repaired.append(line).append(std::ranges::count(line, ' ') == 1 ? " " : "");  // It gives no reason.
    } else if (colon == std::string_view::npos || line.starts_with(' ') || line.starts_with('\t')) {
      repaired.append("\r\n").append(line);
    } else if (const std::string_view name = trim(line.substr(0, colon));
               lowercase(name) != "content-length") {
      repaired.append("\r\n").append(name).append(line.substr(colon));
    } else {
      for (const std::string_view value : split(line.substr(colon + 1), ", \t")) {
        if (std::exchange(length, value) != value)
          repaired.append("\r\n").append(name).append(": ").append(value);
      }
    }
  }
  return repaired + "\r\n";
}

std::optional<std::size_t> LenientChunks::parse(std::string_view input, std::string& content) {
  std::string_view rest = input;
  while (!rest.empty() && !is_done()) {
    if (stage_ == Stage::content) {
      const std::string_view piece = rest.substr(0, left_);
      content += piece;
      rest.remove_prefix(piece.size());
      if ((left_ -= piece.size()) == 0) stage_ = Stage::content_end;
      continue;
    }
    const std::size_t end = rest.substr(0, kLongestChunkLine).find('\n');
    if (end == std::string_view::npos && rest.size() < kLongestChunkLine) break;
    if (end == std::string_view::npos || !take_line(trim(rest.substr(0, end)))) return std::nullopt;
    rest.remove_prefix(end + 1);
  }
  return input.size() - rest.size();
}

bool LenientChunks::take_line(std::string_view line) {
  if (stage_ == Stage::size) {
    const bool is_number =
        std::from_chars(line.data(), line.data() + line.size(), left_, 16).ec == std::errc();
    stage_ = left_ > 0 ? Stage::content : Stage::trailers;
    return is_number;
  }
  if (line.empty()) stage_ = stage_ == Stage::trailers ? Stage::done : Stage::size;
  return line.empty() || stage_ == Stage::trailers;
}

}  // namespace reloader
