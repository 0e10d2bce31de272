#include "supervisor/http/head.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>

#include "loop/base/text.hpp"

namespace reloader {

bool equals_ignoring_case(std::string_view left, std::string_view right) {
  return left.size() == right.size() && ::strncasecmp(left.data(), right.data(), left.size()) == 0;
}

std::optional<std::string> HttpHead::get(std::string_view name) const {
  std::optional<std::string> values;
  for (const auto& [field, value] : fields) {
    if (equals_ignoring_case(field, name)) values = values ? *values + ", " + value : value;
  }
  return values;
}

bool HttpHead::lists(std::string_view name, std::string_view member) const {
  const std::string values = get(name).value_or("");
  return std::ranges::any_of(split(values, ", \t"),
                             [&](std::string_view each) { return equals_ignoring_case(each, member); });
}

std::string HttpHead::media_type() const {
  const std::string type = get("content-type").value_or("");
  return lowercase(trim(type.substr(0, type.find(';'))));
}

void HttpHead::remove(std::string_view name) {
  std::erase_if(fields, [&](const auto& field) { return equals_ignoring_case(field.first, name); });
}

void HttpHead::set(const std::string& name, const std::string& value) {
  remove(name);
  fields.emplace_back(name, value);
}

void HttpHead::remove_hop_by_hop() {
  const std::string names =
      lowercase(get("connection").value_or("")) + ",connection,keep-alive,proxy-connection";
  for (const std::string_view name : split(names, ", \t")) {
    if (name != "content-length" && name != "transfer-encoding" && name != "host") remove(name);
  }
}

std::string HttpHead::serialize() const {
  const int minor = is_http_1_0 ? 0 : 1;
  std::string text = status == 0 ? fmt::format("{} {} HTTP/1.{}\r\n", method, target, minor)
                                 : fmt::format("HTTP/1.{} {:03} {}\r\n", minor, status, reason);
  for (const auto& [name, value] : fields) text.append(name).append(": ").append(value).append("\r\n");
  return text += "\r\n";
}

}  // namespace reloader
