#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/http/get.hpp"
#include "supervisor/process/environment.hpp"
#include "supervisor/process/one_shot.hpp"
#include "supervisor/ready/child_ports.hpp"
#include "supervisor/ready/notify_socket.hpp"
#include "supervisor/ready_spec.hpp"

namespace reloader {

/// Finds out when one generation is ready, and where it listens. Only its own sockets count.
class Probe : Immovable {
 public:
  struct Options {
    ReadySpec spec;
    std::vector<int> held_sockets;
    /// Requests are waiting: there must be a port, and it should be found without delay.
    bool for_proxy;
    std::function<std::vector<pid_t>()> processes;
    PortHints hints;
    /// For a command that tells whether the child is ready.
    std::function<JobSpec(const std::string&)> check_spec;
    /// Called again if the address changes, or after on_unready.
    std::function<void(const std::optional<Address>&)> on_ready;
    Callback on_unready;  ///< Its port has closed, or it is reloading.
    std::function<void(const std::string&)> on_warning;
  };

  Probe(Host& host, Options options);

  void prepare(Environment& environment);
  /// The child is running.
  void start();
  void stop();
  void on_output(std::string_view bytes);
  /// The child has been sent the reload signal. True if it now counts as not ready, of which no call tells.
  bool expect_reload();
  /// For someone who doubts that it still listens where it did.
  void look_again() {
    if (running_ && reported_) look();
  }

  ChildPorts& ports() { return ports_; }
  const ChildPorts& ports() const { return ports_; }

  /// What is still missing, for a report.
  const std::string& last_result() const { return last_result_; }

 private:
  void look();
  void look_at_held_socket(const std::vector<Address>& listening);
  void fetch(const Address& address, const Url& url);
  bool port_matters() const {
    return options_.for_proxy || std::holds_alternative<ready::Port>(options_.spec);
  }
  void pass();
  void on_notification(std::string_view message);
  void report(bool is_ready, const std::optional<Address>& address);

  void run_check();

  Host& host_;
  IOLoop& loop_ = host_.loop;
  Options options_;
  TimePoint started_;
  bool running_ = false;
  bool passed_ = false;  ///< The spec's own condition has been met.
  bool reported_ = false;
  std::optional<Address> reported_address_;
  ChildPorts ports_{options_.hints};
  std::string last_result_;
  std::string recent_output_;
  std::optional<int> unproven_socket_;  ///< A held socket that the child has yet to accept from.
  std::uint32_t queue_length_ = 0;
  bool warned_ = false;
  std::optional<NotifySocket> notifications_;
  std::optional<HttpGet> request_;
  TimePoint requested_;
  std::optional<OneShot> check_;
  Timer next_look_{loop_};
  Timer pass_timer_{loop_};
};

}  // namespace reloader
