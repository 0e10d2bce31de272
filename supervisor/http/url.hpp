#pragma once

#include <string>

#include "loop/net/netutil.hpp"

namespace reloader {

struct Url {
  Endpoint endpoint;
  std::string authority;  ///< The host and port as they were written.
  std::string target;
  bool operator==(const Url&) const = default;

  std::string text() const { return "http://" + authority + target; }
};

}  // namespace reloader
