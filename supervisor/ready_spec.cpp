#include "supervisor/ready_spec.hpp"

namespace reloader {

Endpoint endpoint_of(const ReadySpec& spec) {
  if (const auto* port = std::get_if<ready::Port>(&spec)) return port->endpoint;
  const auto* http = std::get_if<ready::Http>(&spec);
  return http != nullptr ? http->url.endpoint : Endpoint();
}

}  // namespace reloader
