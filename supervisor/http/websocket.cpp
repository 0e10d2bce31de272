#include "supervisor/http/websocket.hpp"

#include <boost/beast/websocket/detail/hybi13.hpp>
#include <fmt/format.h>

namespace reloader {

std::optional<std::string> accept_websocket(const HttpHead& request) {
  const std::string key = request.get("sec-websocket-key").value_or("");
  if (!request.lists("upgrade", "websocket") || key.size() != 24) return std::nullopt;
  boost::beast::websocket::detail::sec_ws_accept_type answer;
  boost::beast::websocket::detail::make_sec_ws_accept(answer, key);
  return fmt::format(
      "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: "
      "Upgrade\r\nSec-WebSocket-Accept: {}\r\n\r\n",
      answer.c_str());
}

std::string websocket_frame(std::string_view text) {
  const std::size_t size = text.size();
  std::string frame{'\x81', static_cast<char>(std::min<std::size_t>(size, 126))};
  if (size >= 126) frame += {static_cast<char>(size >> 8), static_cast<char>(size)};
  return frame.append(text);
}

}  // namespace reloader
