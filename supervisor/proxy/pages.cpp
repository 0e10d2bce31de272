#include "supervisor/proxy/pages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "loop/base/text.hpp"
#include "supervisor/http/markup.hpp"

namespace reloader::pages {

bool may_be_page_load(const HttpHead& request) {
  if (const auto destination = request.get("sec-fetch-dest"))
    return is_one_of(*destination, "document iframe frame");
  // Browsers send that field only to localhost and over TLS.
  return std::ranges::none_of(split("hx-request x-requested-with turbo-frame x-up-version", " "),
                              [&](std::string_view name) { return request.get(name).has_value(); });
}

bool is_page_load(const HttpHead& request) {
  return (request.get("sec-fetch-dest") || contains(request.get("accept").value_or(""), "text/html")) &&
         may_be_page_load(request);
}

std::string script_tag(const PageFacts& page, std::string_view nonce) {
  constexpr std::array kErrors{"", R"( data-error="lasting")", R"( data-error="transient")"};
  return fmt::format(R"(<script src="{}" nonce="{}" data-version="{}" data-method="{}"{}></script>)",
                     kScriptPath, nonce, page.version, page.is_from_get ? "GET" : "other",
                     kErrors.at(static_cast<std::size_t>(page.error)));
}

std::string_view script() {
  return
#include "live.js.inc"
      ;
}

std::string error_page(std::string_view problem, std::string_view output, std::string_view head,
                       bool is_from_get) {
  // A reversed column starts out scrolled to its end, with no script.
  constexpr std::string_view style =
      ":root{color-scheme:light dark}"
      "body{font:16px/1.4 "
      "system-ui;margin:0;padding:1.25rem;box-sizing:border-box;height:100dvh;display:flex;flex-direction:"
      "column;gap:1rem}"
      "h1{font-size:1.2rem;margin:0;color:#d33;overflow-wrap:anywhere}"
      "main{display:flex;flex-direction:column-reverse;overflow:auto;background:#8881;border-radius:.4rem}"
      "pre{font:13px/1.45 ui-monospace,monospace;margin:.9rem;white-space:pre-wrap;overflow-wrap:anywhere}"
      "p{margin:0;opacity:.7}";
  const std::string shown(trim(escape_markup(output)));
  return fmt::format(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">{2}"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><title>reloader: {0}</title>\n"
      "<style>{3}</style></head>\n<body><h1>{0}</h1>\n{1}<p>{4}</p></body></html>\n",
      escape_markup(problem), shown.empty() ? "" : "<main><pre>" + shown + "</pre></main>\n", head, style,
      is_from_get ? "This page reloads by itself once that is fixed."
                  : "This page came from a form, so it will not be loaded again by itself.");
}

}  // namespace reloader::pages
