#pragma once

#include <string>

#include "loop/net/iostream.hpp"
#include "loop/net/netutil.hpp"
#include "supervisor/http/url.hpp"

namespace reloader {

/// One GET, for its status alone.
class HttpGet {
 public:
  struct Result {
    int status;  ///< 0 if no answer came.
    std::string description;
  };

  /// Asks the server at `address` for `url`. `on_done` may destroy this.
  HttpGet(IOLoop& loop, const Address& address, const Url& url, std::function<void(const Result&)> on_done);

 private:
  void on_progress();

  std::string subject_;
  std::function<void(const Result&)> on_done_;

  IOStream stream_;
};

}  // namespace reloader
