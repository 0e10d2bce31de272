#pragma once

#include "loop/net/netutil.hpp"
#include "supervisor/http/head.hpp"

namespace reloader {

// The header fields that the proxy adds and rewrites.

/// Tells the server who is asking. What the client says of that counts only on loopback, where another proxy
/// or a tunnel may stand.
void add_forwarding_fields(HttpHead& request, const Address& client);

/// Makes a redirect to the server's own port lead back through the proxy. `request` is as it was forwarded.
void rewrite_location(HttpHead& response, const HttpHead& request, const Address& server);

/// Makes a browser ask again before it uses its copy of this response.
void demand_revalidation(HttpHead& response);
/// A time in whole seconds cannot tell two quick saves apart, nor a file from an older one that replaces it.
void drop_date_condition(HttpHead& request);

}  // namespace reloader
