#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "supervisor/http/head.hpp"

namespace reloader {

// As much of RFC 6455 as it takes to push short texts to a page.

/// The response that accepts a handshake; nothing if the request is not one.
std::optional<std::string> accept_websocket(const HttpHead& request);

/// `text` must be shorter than 64 KiB.
std::string websocket_frame(std::string_view text);

}  // namespace reloader
