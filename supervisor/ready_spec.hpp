#pragma once

#include <string>
#include <variant>

#include "supervisor/http/url.hpp"

namespace reloader {

/// The ways for a child to be ready.
namespace ready {
/// It listens at `endpoint`; anywhere, if the port is 0.
struct Port {
  Endpoint endpoint;
  bool operator==(const Port&) const = default;
};
struct Http {
  Url url;
  bool operator==(const Http&) const = default;
};
struct Log {
  std::string text;
  bool operator==(const Log&) const = default;
};
struct Notify {
  bool operator==(const Notify&) const = default;
};
struct Alive {
  Duration time;
  bool operator==(const Alive&) const = default;
};
struct Exit {
  bool operator==(const Exit&) const = default;
};
/// A line for the shell that exits 0.
struct Check {
  std::string command;
  bool operator==(const Check&) const = default;
};
}  // namespace ready

using ReadySpec = std::variant<ready::Port, ready::Http, ready::Log, ready::Notify, ready::Alive, ready::Exit,
                               ready::Check>;

/// The place that a spec names; port 0 if it names none.
Endpoint endpoint_of(const ReadySpec& spec);

}  // namespace reloader
