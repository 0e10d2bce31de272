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
        parser.header_limit(2 * kLargestHead);
        parser.body_limit(std::numeric_limits<std::uint64_t>::max());
      },
      beast_->parser);
}

HttpParser::HttpParser(HttpParser&& other) noexcept = default;
HttpParser& HttpParser::operator=(HttpParser&& other) noexcept = default;
HttpParser::~HttpParser() = default;

bool HttpParser::is_done() const {
  if (lenient_chunks_) return lenient_chunks_->is_done();
  return has_head_ && std::visit([](const auto& parser) { return parser.is_done(); }, beast_->parser);
}

std::size_t HttpParser::parse_head(std::string_view input) {
  if (has_head_ || fault_ != Fault::none || input.empty()) return 0;
  const bool is_response = std::holds_alternative<ResponseParser>(beast_->parser);
  const std::optional<std::size_t> length = length_of_lenient_head(input.substr(0, kLargestHead));
  const std::string_view head = input.substr(0, length.value_or(kLargestHead));
  if (input[0] < ' ' || (is_response && input[0] != 'H')) return refuse("it is not HTTP");  // TLS, for one.
  const bool is_sloppy = has_bare_line_feed(head);
  if (is_sloppy && !is_response) return refuse("a line ends in LF without CR");
  if (!length)
    return input.size() < kLargestHead ? 0 : refuse("its head is over the limit of 64 KiB", Fault::too_large);

  parse_whole_head(is_response ? repair_response_head(head) : head);
  if (is_sloppy && framing_ == Framing::chunked) lenient_chunks_.emplace();
  return has_head_ ? head.size() : 0;
}

void HttpParser::parse_whole_head(std::string_view head) {
  boost::beast::error_code error;
  std::visit(
      [&](auto& parser) {
        parser.put(boost::asio::const_buffer(head.data(), head.size()), error);
        if (error) return;
        copy_start_line(parser, head_);
        head_.is_http_1_0 = parser.get().version() == 10;
        for (const auto& field : parser.get())
          head_.fields.emplace_back(to_string(field.name_string()), to_string(field.value()));
        framing_ = parser.is_done()    ? Framing::none
                   : parser.chunked()  ? Framing::chunked
                   : parser.need_eof() ? Framing::until_close
                                       : Framing::length;
      },
      beast_->parser);
  const std::optional<std::string> problem = error ? "it has a " + error.message() : find_unsound_framing();
  if (problem) refuse(*problem);
  has_head_ = !problem;
}

std::size_t HttpParser::refuse(std::string problem, Fault fault) {
  problem_ = std::move(problem);
  fault_ = fault;
  return 0;
}

std::size_t HttpParser::parse_body(std::string_view input, std::string* content) {
  if (lenient_chunks_) {
    std::string unwanted;
    const auto used = lenient_chunks_->parse(input, content != nullptr ? *content : unwanted);
    return used ? *used : refuse("it has a bad chunk");
  }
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
          if (error && (error != http::error::need_more || step == 0))
            refuse("its body has a " + error.message());
        }
        return used;
      },
      beast_->parser);
}

std::optional<std::string> HttpParser::find_unsound_framing() const {
  const auto coding = head_.get("transfer-encoding");
  const auto length = head_.get("content-length");
  if (coding && length) return "it has both Content-Length and Transfer-Encoding";
  if (coding && head_.is_http_1_0) return "HTTP/1.0 has no Transfer-Encoding";
  if (length && !parse_number<std::uint64_t>(*length)) return "its Content-Length is not one number";
  if (std::holds_alternative<ResponseParser>(beast_->parser))
    return head_.status < 100 ? std::optional("its status is below 100") : std::nullopt;
  if (coding && (framing_ != Framing::chunked || !equals_ignoring_case(*coding, "chunked")))
    return "its Transfer-Encoding is not chunked";
  const auto host = head_.get("host");
  const bool has_one_host = host ? host->find_first_of(", \t") == std::string::npos : head_.is_http_1_0;
  return has_one_host ? std::nullopt : std::optional("it does not have exactly one Host");
}

}  // namespace reloader
