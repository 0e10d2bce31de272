#pragma once

namespace reloader::shim {

/// A path as the *at calls take it.
struct At {
  int folder;
  const char* path;
};

}  // namespace reloader::shim
