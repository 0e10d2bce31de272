#include "supervisor/http/parser.hpp"

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include <array>
#include <limits>
#include <variant>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

namespace http = boost::beast::http;
using RequestParser = http::request_parser<http::buffer_body>;
using ResponseParser = http::response_parser<http::buffer_body>;

std::string to_string(boost::beast::string_view text) {
  return {text.data(), text.size()};
}

void copy_start_line(const RequestParser& parser, HttpHead& head) {
  head.method = to_string(parser.get().method_string());
  head.target = to_string(parser.get().target());
}

void copy_start_line(const ResponseParser& parser, HttpHead& head) {
  head.status = static_cast<int>(parser.get().result_int());
  head.reason = to_string(parser.get().reason());
}

/// Beast would wait for ever for the CRLF that ends such a head.
bool has_bare_line_feed(std::string_view head) {
  for (std::size_t at = head.find('\n'); at != std::string_view::npos; at = head.find('\n', at + 1)) {
    if (at == 0 || head[at - 1] != '\r') return true;
  }
  return false;
}

}  // namespace

struct HttpParser::Beast {
  std::variant<RequestParser, ResponseParser> parser;
};

HttpParser::HttpParser(Kind kind) : beast_(std::make_unique<Beast>()) {
  if (kind != Kind::request) beast_->parser.emplace<ResponseParser>().skip(kind == Kind::response_to_head);
  std::visit(
      [](auto& parser) {
        parser.header_limit(kLargestHead);
        parser.body_limit(std::numeric_limits<std::uint64_t>::max());
      },
      beast_->parser);
}

HttpParser::HttpParser(HttpParser&& other) noexcept = default;
HttpParser& HttpParser::operator=(HttpParser&& other) noexcept = default;
HttpParser::~HttpParser() = default;

bool HttpParser::is_done() const {
  return has_head_ && std::visit([](const auto& parser) { return parser.is_done(); }, beast_->parser);
}

std::size_t HttpParser::parse_head(std::string_view input) {
  if (has_head_ || fault_ != Fault::none) return 0;
  const std::size_t end = input.substr(0, kLargestHead).find("\r\n\r\n");
  if (has_bare_line_feed(input.substr(0, std::min(end, kLargestHead))) ||
      (!input.empty() && input[0] < ' ')) {
    fault_ = Fault::malformed;  // TLS, for one, shows in the first byte.
  } else if (end == std::string_view::npos && input.size() >= kLargestHead) {
    fault_ = Fault::too_large;
  }
  if (end == std::string_view::npos || fault_ != Fault::none) return 0;

  return std::visit(
      [&](auto& parser) -> std::size_t {
        boost::beast::error_code error;
        const std::size_t used = parser.put(boost::asio::const_buffer(input.data(), end + 4), error);
        if (!error) {
          copy_start_line(parser, head_);
          head_.is_http_1_0 = parser.get().version() == 10;
          for (const auto& field : parser.get())
            head_.fields.emplace_back(to_string(field.name_string()), to_string(field.value()));
          framing_ = parser.is_done()    ? Framing::none
                     : parser.chunked()  ? Framing::chunked
                     : parser.need_eof() ? Framing::until_close
                                         : Framing::length;
        }
        has_head_ = !error && has_sound_framing();
        if (!has_head_) fault_ = Fault::malformed;
        return has_head_ ? used : 0;
      },
      beast_->parser);
}

std::size_t HttpParser::parse_body(std::string_view input, std::string* content) {
  // Beast 1.74 asserts if it is twice given less than the shortest chunked body.
  body_has_begun_ =
      body_has_begun_ || framing_ != Framing::chunked || input.size() >= std::string_view("0\r\n\r\n").size();
  if (!body_has_begun_) return 0;
  return std::visit(
      [&](auto& parser) {
        std::array<char, 65536> block;
        std::size_t used = 0;
        while (used < input.size() && !parser.is_done() && fault_ == Fault::none) {
          auto& body = parser.get().body();
          body.data = block.data();
          body.size = block.size();
          boost::beast::error_code error;
          // No single step takes more than a head may, so neither can a chunk's line or the trailers.
          const std::string_view rest = input.substr(used, kLargestHead - 16);
          const std::size_t step = parser.put(boost::asio::const_buffer(rest.data(), rest.size()), error);
          used += step;
          if (content != nullptr) content->append(block.data(), block.size() - body.size);
          body.data = nullptr;
          if (error == http::error::need_more && step == 0 && used + rest.size() == input.size()) break;
          if (error && (error != http::error::need_more || step == 0)) fault_ = Fault::malformed;
        }
        return used;
      },
      beast_->parser);
}

bool HttpParser::has_sound_framing() const {
  const auto coding = head_.get("transfer-encoding");
  const auto length = head_.get("content-length");
  if (coding && (length || head_.is_http_1_0)) return false;
  if (length && !parse_number<std::uint64_t>(*length)) return false;
  if (std::holds_alternative<ResponseParser>(beast_->parser)) return head_.status >= 100;
  if (coding && (framing_ != Framing::chunked || !equals_ignoring_case(*coding, "chunked"))) return false;
  const auto host = head_.get("host");
  return host ? host->find_first_of(", \t") == std::string::npos : head_.is_http_1_0;
}

}  // namespace reloader
