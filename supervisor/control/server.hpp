#pragma once

#include <list>
#include <memory>

#include "loop/net/iostream.hpp"
#include "supervisor/control/protocol.hpp"
#include "supervisor/instance/runtime_folder.hpp"
#include "supervisor/supervisor.hpp"

namespace reloader::control {

/// Answers `status`, `restart`, `wait` and `stop` on a Unix socket that only this user can reach.
class Server : Immovable {
 public:
  Server(IOLoop& loop, Supervisor& supervisor, Watcher& watcher, const std::string& project_root);
  ~Server();

 private:
  struct Client;

  void accept(Fd socket);
  void on_progress(Client& client);
  void serve(Client& client, const Request& request);
  void check_waiter(Client& client);
  void reply(Client& client);
  void drop(const Client& client);

  IOLoop& loop_;
  Supervisor& supervisor_;
  Watcher& watcher_;
  RuntimeFolder folder_;
  std::string name_;
  std::list<std::shared_ptr<Client>> clients_;
  std::unique_ptr<AcceptHandler> listener_;
};

}  // namespace reloader::control
