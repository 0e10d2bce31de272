#pragma once

#include <string>
#include <string_view>

#include "supervisor/http/head.hpp"

/// What the proxy serves by itself.
namespace reloader::pages {

inline constexpr std::string_view kOwnFolder = "/__reloader/";
inline constexpr std::string_view kScriptPath = "/__reloader/live.js";
inline constexpr std::string_view kEventsPath = "/__reloader/events";

/// Whether a request may be for a whole page, and not a script's fetch or a page's resource.
bool may_be_page_load(const HttpHead& request);
/// Whether it asks for HTML, as a browser that loads a page does.
bool is_page_load(const HttpHead& request);

/// `version` is that of the page, as the events socket will spell it.
std::string script_tag(std::string_view version, std::string_view nonce);
std::string_view script();

/// Both texts are escaped. With no `tag` the page refreshes itself.
std::string error_page(std::string_view problem, std::string_view output, std::string_view tag);

}  // namespace reloader::pages
