#include "supervisor/proxy/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

bool is_claim_of_origin(const std::string& field) {
  std::string name = lowercase(field);
  std::ranges::replace(name, '_', '-');  // CGI and WSGI cannot tell the two apart.
  return name.starts_with("x-forwarded-") ||
         is_one_of(name, "forwarded x-real-ip x-client-ip true-client-ip");
}

void append_to(HttpHead& head, const std::string& name, const std::string& value) {
  const auto earlier = head.get(name);
  head.set(name, earlier ? *earlier + ", " + value : value);
}

std::string first_of(const std::optional<std::string>& list) {
  return list ? list->substr(0, list->find(',')) : "";
}

}  // namespace

void add_forwarding_fields(HttpHead& request, const Address& client) {
  if (!client.is_loopback())
    std::erase_if(request.fields, [](const auto& field) { return is_claim_of_origin(field.first); });
  append_to(request, "X-Forwarded-For", client.ip.starts_with("::ffff:") ? client.ip.substr(7) : client.ip);
  if (const auto host = request.get("host"); host && !request.get("x-forwarded-host"))
    request.set("X-Forwarded-Host", *host);
  if (!request.get("x-forwarded-proto")) request.set("X-Forwarded-Proto", "http");
  append_to(request, "Via", request.is_http_1_0 ? "1.0 reloader" : "1.1 reloader");
}

void rewrite_location(HttpHead& response, const HttpHead& request, const Address& server) {
  const std::string location = response.get("location").value_or("");
  const std::string front = first_of(request.get("x-forwarded-host"));
  const std::size_t start = lowercase(location).starts_with("http://") ? 7
                            : location.starts_with("//")               ? 2
                                                                       : 0;
  const std::size_t end = std::min(location.find_first_of("/?#", start), location.size());
  const std::string authority = lowercase(location.substr(start, end - start));
  const std::string port = fmt::format(":{}", server.port);
  if (start == 0 || front.empty() || !authority.ends_with(port)) return;
  const std::string host = authority.substr(0, authority.size() - port.size());
  const bool is_this_machine = is_one_of(host, "localhost 127.0.0.1 0.0.0.0 [::1] [::]") ||
                               authority == server.text() || host == lowercase(front) ||
                               lowercase(front).starts_with(host + ':');
  if (is_this_machine)
    response.set("Location", fmt::format("{}://{}{}", first_of(request.get("x-forwarded-proto")), front,
                                         location.substr(end)));
}

void demand_revalidation(HttpHead& response) {
  if (response.lists("cache-control", "no-store") || response.lists("cache-control", "no-cache")) return;
  // With none of these a browser never takes its copy for fresh (RFC 9111, 4.2).
  const bool is_permanent =
      response.status == 300 || response.status == 301 || response.status == 308 || response.status == 410;
  if (!is_permanent && !response.get("cache-control") && !response.get("expires") &&
      !response.get("last-modified"))
    return;
  response.set("Cache-Control",
               response.lists("cache-control", "private") ? "private, no-cache" : "no-cache");
  response.remove("expires");
}

void drop_date_condition(HttpHead& request) {
  const bool is_from_browser = request.get("sec-fetch-dest") || request.get("referer");
  if (is_from_browser) request.remove("if-modified-since");
}

}  // namespace reloader
