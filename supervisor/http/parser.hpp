#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "supervisor/http/head.hpp"
#include "supervisor/http/lenient.hpp"

namespace reloader {

/// Finds the parts of one HTTP/1 message in a stream, and refuses framing that RFC 9112 calls ambiguous.
/// Each call is given all the bytes that have not been used yet, and returns how many it has used.
class HttpParser {
 public:
  static constexpr std::size_t kLargestHead = 65536;

  enum class Kind { request, response, response_to_head };
  enum class Fault { none, malformed, too_large };
  enum class Framing { none, length, chunked, until_close };

  explicit HttpParser(Kind kind);
  HttpParser(HttpParser&& other) noexcept;
  HttpParser& operator=(HttpParser&& other) noexcept;
  ~HttpParser();

  std::size_t parse_head(std::string_view input);
  /// Adds the content, without its chunk framing, to `content` if that is given.
  std::size_t parse_body(std::string_view input, std::string* content = nullptr);

  bool has_head() const { return has_head_; }
  bool is_done() const;
  Fault fault() const { return fault_; }
  /// The cause of the fault, such as "it has both Content-Length and Transfer-Encoding".
  const std::string& problem() const { return problem_; }
  /// Whether the body's own framing is fit to be passed on.
  bool has_proper_framing() const { return !lenient_chunks_; }
  HttpHead& head() { return head_; }
  const HttpHead& head() const { return head_; }
  Framing framing() const { return framing_; }

 private:
  struct Beast;

  std::optional<std::string> find_unsound_framing() const;
  void parse_whole_head(std::string_view head);
  std::size_t refuse(std::string problem, Fault fault = Fault::malformed);

  std::unique_ptr<Beast> beast_;
  HttpHead head_;
  bool has_head_ = false;
  bool body_has_begun_ = false;
  std::optional<LenientChunks> lenient_chunks_;
  std::string problem_;
  Fault fault_ = Fault::none;
  Framing framing_ = Framing::none;
};

}  // namespace reloader
