#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reloader {

/// The start line and fields of a request or a response. Field names are given to it in lower case.
struct HttpHead {
  std::string method;
  std::string target;
  int status = 0;  ///< 0 in a request.
  std::string reason;
  bool is_http_1_0 = false;
  std::vector<std::pair<std::string, std::string>> fields;

  /// The values of all fields of this name, joined by commas.
  std::optional<std::string> get(std::string_view name) const;
  /// Whether a list such as Connection's has this member.
  bool lists(std::string_view name, std::string_view member) const;
  /// The Content-Type without parameters, in lower case.
  std::string media_type() const;
  bool keeps_alive() const {
    return is_http_1_0 ? lists("connection", "keep-alive") : !lists("connection", "close");
  }

  void remove(std::string_view name);
  /// Replaces any field of this name, in whatever case.
  void set(const std::string& name, const std::string& value);
  /// Removes the fields that are about one connection (RFC 9110, 7.6.1), but never the framing.
  void remove_hop_by_hop();

  std::string serialize() const;
};

bool equals_ignoring_case(std::string_view left, std::string_view right);

}  // namespace reloader
