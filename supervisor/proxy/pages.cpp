#include "supervisor/proxy/pages.hpp"

#include <fmt/format.h>

#include <algorithm>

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

std::string script_tag(std::string_view version, std::string_view nonce) {
  return fmt::format(R"(<script src="{}" nonce="{}" data-version="{}"></script>)", kScriptPath, nonce,
                     version);
}

std::string_view script() {
  // A WebSocket, because a held HTTP request for each tab would use up the browser's six connections.
  return R"js((() => {
  if (window.__reloader) return;
  window.__reloader = true;
  const script = document.currentScript;
  let [page, styles] = script.dataset.version.split(" ");
  script.remove();

  const swapStyles = () => {
    const links = [...document.querySelectorAll('link[rel~="stylesheet"][href]:not([data-replaced])')]
      .filter((link) => new URL(link.href).origin === location.origin);
    if (links.length === 0) location.reload();
    for (const old of links) {
      const link = old.cloneNode();
      const url = new URL(old.href);
      url.searchParams.set("reloader", page + "." + styles);
      link.href = url;
      link.removeAttribute("integrity");
      link.onload = link.onerror = () => old.remove();
      old.dataset.replaced = "";
      old.after(link);
    }
  };

  const connect = () => {
    const socket = new WebSocket(location.origin.replace("http", "ws") + "/__reloader/events");
    socket.onmessage = ({ data }) => {
      const [newPage, newStyles] = data.split(" ");
      if (newPage !== page) {
        page = newPage;
        location.reload();
      } else if (newStyles !== styles) {
        styles = newStyles;
        swapStyles();
      }
    };
    socket.onclose = () => setTimeout(connect, 1000);
  };
  connect();
})();
)js";
}

std::string error_page(std::string_view problem, std::string_view output, std::string_view tag) {
  return fmt::format(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">{2}<title>reloader: {0}</title>\n"
      "<style>:root{{color-scheme:light dark}} body{{font:16px system-ui;margin:2rem}} "
      "h1{{font-size:1.3rem;color:#d33}} "
      "pre{{white-space:pre-wrap}}</style></head>\n"
      "<body><h1>{0}</h1>\n<pre>{1}</pre>\n<p>This page reloads by itself once that is "
      "fixed.</p></body></html>\n",
      escape_markup(problem), escape_markup(output),
      tag.empty() ? R"(<meta http-equiv="refresh" content="2">)" : tag);
}

}  // namespace reloader::pages
