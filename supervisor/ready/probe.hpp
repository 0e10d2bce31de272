#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "supervisor/http/get.hpp"
#include "supervisor/process/environment.hpp"
#include "supervisor/ready/notify_socket.hpp"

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
}  // namespace ready

using ReadySpec = std::variant<ready::Port, ready::Http, ready::Log, ready::Notify, ready::Alive>;

/// The place that a spec names; port 0 if it names none.
Endpoint endpoint_of(const ReadySpec& spec);

/// Finds out when one generation is ready, and where it listens. Only its own sockets count.
class Probe : Immovable {
 public:
  struct Options {
    ReadySpec spec;
    std::vector<int> held_sockets;
    /// Requests are waiting: there must be a port, and it should be found without delay.
    bool for_proxy;
    std::function<std::vector<pid_t>()> processes;
    std::function<void(const std::optional<Address>&)> on_ready;
    std::function<void(const std::string&)> on_warning;
  };

  Probe(IOLoop& loop, Options options);

  void prepare(Environment& environment);
  /// The child is running.
  void start();
  void stop();
  void on_output(std::string_view bytes);

  /// What is still missing, for a report.
  const std::string& last_result() const { return last_result_; }

 private:
  void look();
  void look_at_held_socket(const std::vector<Address>& listening);
  void fetch(const Address& address, const Url& url);
  void pass();

  IOLoop& loop_;
  Options options_;
  TimePoint started_;
  bool running_ = false;
  bool passed_ = false;  ///< The spec's own condition has been met.
  bool reported_ = false;
  std::string last_result_;
  std::string recent_output_;
  std::optional<int> unproven_socket_;  ///< A held socket that the child has yet to accept from.
  std::uint32_t queue_length_ = 0;
  bool warned_ = false;
  std::optional<Mailbox> notifications_;
  std::optional<HttpGet> request_;
  TimePoint requested_;
  Timer next_look_{loop_};
  Timer alive_{loop_};
};

}  // namespace reloader
