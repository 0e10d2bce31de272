#pragma once

#include <cstdint>

/// What the shim sends: one datagram for each file that is touched, to the abstract Unix socket that
/// the environment names. A Header is followed by an absolute path.
namespace reloader::trace {

inline constexpr const char* kSocketVariable = "RELOADER_TRACE";
/// The socket's name starts with this if reads are wanted as well as writes.
inline constexpr char kWantsReads = 'r';

enum class Access : std::int64_t {
  read,
  will_write,  ///< A call that creates, replaces or removes the name is about to be made.
  wrote,       ///< That call has returned.
  opened,      ///< The file that the path leads to is now open for writing.
};

struct Header {
  Access access;
  std::int64_t ctime_ns;  ///< Of a file that was read.
};

}  // namespace reloader::trace
