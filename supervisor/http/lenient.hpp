#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace reloader {

// What hand-written servers send and curl accepts, though RFC 9112 does not. Requests get no such kindness:
// there it is how one is smuggled inside another.

/// The length of the head that `input` starts with, if it is all there. Lines may end in a bare LF.
std::optional<std::size_t> length_of_lenient_head(std::string_view input);

/// A response's head as it should have been written.
std::string repair_response_head(std::string_view head);

/// Takes the content out of chunks whose lines may end in a bare LF.
class LenientChunks {
 public:
  /// Returns how many bytes it has used; nothing if they are not chunks.
  std::optional<std::size_t> parse(std::string_view input, std::string& content);
  bool is_done() const { return stage_ == Stage::done; }

 private:
  enum class Stage { size, content, content_end, trailers, done };

  bool take_line(std::string_view line);

  Stage stage_ = Stage::size;
  std::uint64_t left_ = 0;
};

}  // namespace reloader
