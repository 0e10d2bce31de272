#include "supervisor/http/get.hpp"

#include <fmt/format.h>

#include "supervisor/http/parser.hpp"

namespace reloader {

HttpGet::HttpGet(IOLoop& loop, const Address& address, const Url& url,
                 std::function<void(const Result&)> on_done)
    : subject_("GET " + url.text()),
      on_done_(std::move(on_done)),
      stream_(loop, begin_connect(address), [this] { on_progress(); }) {
  stream_.write(fmt::format(
      "GET {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: reloader\r\nAccept: */*\r\nConnection: close\r\n\r\n",
      url.target, url.authority));
  stream_.flush();
}

void HttpGet::on_progress() {
  const auto finish = [this](int status, std::string_view outcome) {
    std::exchange(on_done_, {})({status, fmt::format("{} {}", subject_, outcome)});
  };
  while (on_done_) {
    HttpParser parser(HttpParser::Kind::response);
    const std::size_t used = parser.parse_head(stream_.input());
    if (parser.fault() != HttpParser::Fault::none) return finish(0, "got an answer that is not HTTP");
    if (!parser.has_head()) break;
    const int status = parser.head().status;
    if (status >= 200) return finish(status, fmt::format("gave {} {}", status, parser.head().reason));
    stream_.consume(used);
  }
  if (on_done_ && stream_.input_ended())
    finish(0, stream_.has_sent() ? "was closed with no answer" : "was refused");
}

}  // namespace reloader
