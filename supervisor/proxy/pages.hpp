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

/// What the script is told of the page that it is in.
struct PageFacts {
  enum class Error {
    none,
    lasting,  ///< It ends with a restart.
    transient,
  };
  std::string_view version;  ///< As the events socket will spell it.
  bool is_from_get;
  Error error = Error::none;
};

std::string script_tag(const PageFacts& page, std::string_view nonce);
std::string_view script();

/// Both texts are escaped. `head` is what makes the page recover: the script, or a refresh.
std::string error_page(std::string_view problem, std::string_view output, std::string_view head,
                       bool is_from_get);

}  // namespace reloader::pages
