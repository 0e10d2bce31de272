#pragma once

#include <list>
#include <memory>

#include "loop/net/iostream.hpp"
#include "supervisor/control/protocol.hpp"
#include "supervisor/instance/runtime_folder.hpp"
#include "supervisor/supervisor.hpp"

namespace reloader::control {

/// Answers commands such as `status` and `wait` on a Unix socket that only this user can reach.
class Server : Immovable {
 public:
  Server(IOLoop& loop, Supervisor& supervisor, const std::string& project_root);
  ~Server();

 private:
  struct Client;

  void accept(Fd socket);
  void on_progress(Client& client);
  void serve(Client& client, const Request& request);
  void begin_wait(Client& client);
  void check_waiter(Client& client);
  void reply(Client& client, const std::vector<ServiceReport>& reports);
  std::vector<ServiceReport> reports_on(const std::string& service) const;
  void drop(const Client& client);

  IOLoop& loop_;
  Supervisor& supervisor_;
  RuntimeFolder folder_;
  std::string name_;
  std::list<std::shared_ptr<Client>> clients_;
  std::unique_ptr<AcceptHandler> listener_;
  std::shared_ptr<Observer> observer_;
};

}  // namespace reloader::control
