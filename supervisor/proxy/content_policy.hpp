#pragma once

#include <string>
#include <string_view>

namespace reloader {

/// Widens a Content-Security-Policy by the live-reload script and its socket, and by nothing else.
std::string allow_live_reload(std::string_view policies, std::string_view host, std::string_view nonce);

}  // namespace reloader
