#pragma once

#include <list>
#include <memory>

#include "loop/net/iostream.hpp"
#include "supervisor/control/logbook.hpp"
#include "supervisor/control/protocol.hpp"
#include "supervisor/instance/runtime_folder.hpp"
#include "supervisor/supervisor.hpp"

namespace reloader::control {

/// Answers commands such as `status` and `wait` on a Unix socket that only this user can reach.
class Server : Immovable {
 public:
  Server(IOLoop& loop, Supervisor& supervisor, const std::string& project_root);
  ~Server();

  /// Adds one of reloader's own lines to what `logs` shows.
  void note_line(const Event& event, const std::string& line) {
    record({title_of(event), line + '\n', true});
  }
  /// All that `logs` would show.
  std::string history() const;

 private:
  struct Client;

  void accept(Fd socket);
  void on_progress(Client& client);
  void serve(Client& client, const Request& request);
  void begin_wait(Client& client);
  void begin_stream(Client& client, Verb verb);
  void take_keys(Client& client);
  void observe(const Event& event);
  std::string title_of(const Event& event) const;
  void record(const Logbook::Entry& entry);
  static bool is_for(const Client& client, const Logbook::Entry& entry);
  void check_waiter(Client& client);
  void reply(Client& client, const std::vector<ServiceReport>& reports, std::string_view rest = {});
  std::vector<ServiceReport> reports_on(const std::string& service) const;
  void drop(const Client& client);

  IOLoop& loop_;
  Supervisor& supervisor_;
  RuntimeFolder folder_;
  std::string name_;
  Logbook logbook_;
  std::list<std::shared_ptr<Client>> clients_;
  std::unique_ptr<AcceptHandler> listener_;
  std::shared_ptr<Observer> observer_;
};

}  // namespace reloader::control
