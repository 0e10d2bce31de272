#include "supervisor/control/server.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "loop/base/text.hpp"

namespace reloader::control {
namespace {

/// How long a client may take over its request, and over reading the reply.
constexpr Duration kClientPatience = 5s;

bool is_our_user(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

}  // namespace

struct Server::Client : std::enable_shared_from_this<Client> {
  enum class Stage { asking, rescanning, hurrying, waiting, answered };

  Client(Server& server, Fd socket)
      : stream(server.loop_, std::move(socket), [this, &server] { server.on_progress(*this); }),
        timer(server.loop_) {}

  Stage stage = Stage::asking;
  std::string service;
  IOStream stream;
  Timer timer;
};

Server::Server(IOLoop& loop, Supervisor& supervisor, Watcher& watcher, const std::string& project_root)
    : loop_(loop),
      supervisor_(supervisor),
      watcher_(watcher),
      name_(RuntimeFolder::prefix_for(project_root) + random_token() + ".sock"),
      listener_(
          add_accept_handler(loop, folder_.listen(name_), [this](Fd socket) { accept(std::move(socket)); })) {
  folder_.connect_to_all(project_root);  // Clears away the sockets of killed instances.
  supervisor.add_observer([this](const Event& event) {
    if (!std::holds_alternative<Status>(event.what)) return;
    for (const auto& client : clients_) {
      if (client->stage == Client::Stage::waiting)
        client->timer.call_later(0s, [this, &waiter = *client] { check_waiter(waiter); });
    }
  });
}

Server::~Server() {
  folder_.remove(name_);
}

void Server::accept(Fd socket) {
  if (!is_our_user(socket)) return;
  Client& client = *clients_.emplace_back(std::make_shared<Client>(*this, std::move(socket)));
  client.timer.call_later(kClientPatience, [this, &client] { drop(client); });
}

void Server::on_progress(Client& client) {
  const std::string_view input = client.stream.input();
  const std::size_t end = input.find('\n');
  if (client.stage == Client::Stage::answered) {
    if (client.stream.backlog() == 0) drop(client);
  } else if (client.stage == Client::Stage::asking && end <= kLongestRequest) {
    const auto request = parse_request(input.substr(0, end));
    // One who has given up while we were suspended has been told that it did not work.
    pollfd connection{client.stream.fd(), 0, 0};
    if (!request || ::poll(&connection, 1, 0) != 0) return drop(client);
    serve(client, *request);
  } else if (client.stream.input_ended() || input.size() > kLongestRequest) {
    drop(client);
  }
}

void Server::serve(Client& client, const Request& request) {
  client.service = request.service;
  if (request.verb == Verb::restart) supervisor_.restart(request.service, "restart requested");
  if (request.verb == Verb::stop) supervisor_.stop(request.service);
  if (request.verb != Verb::wait) return reply(client);

  client.stage = Client::Stage::rescanning;
  client.timer.cancel();
  watcher_.rescan([this, weak = client.weak_from_this()] {
    const auto waiter = weak.lock();
    if (!waiter) return;
    waiter->stage = Client::Stage::hurrying;
    check_waiter(*waiter);
  });
}

void Server::check_waiter(Client& client) {
  const std::vector<Service*> services = supervisor_.services(client.service);
  if (client.stage == Client::Stage::hurrying) {
    const auto settled = std::ranges::count_if(services, [](Service* service) { return service->hurry(); });
    if (settled < std::ssize(services) || autoreload::is_reload_pending(loop_))
      return client.timer.call_later(1ms, [this, &client] { check_waiter(client); });
    client.stage = Client::Stage::waiting;
  }
  const auto is = [this](Status::Outlook outlook) {
    return [this, outlook](const Service* service) {
      return supervisor_.status_of(*service).outlook == outlook;
    };
  };
  if (std::ranges::any_of(services, is(Status::Outlook::failed)) ||
      std::ranges::none_of(services, is(Status::Outlook::pending)))
    reply(client);
}

void Server::reply(Client& client) {
  std::vector<ServiceReport> reports;
  for (const Service* service : supervisor_.services(client.service)) {
    // A wait that one failure has cut short has no result for the services that are still on their way.
    const Status status = supervisor_.status_of(*service);
    if (client.stage != Client::Stage::waiting || status.outlook != Status::Outlook::pending)
      reports.push_back(ServiceReport::from(status));
  }
  client.stage = Client::Stage::answered;
  client.stream.write(format_reply(reports));
  client.stream.flush();
  if (client.stream.backlog() == 0) return drop(client);
  client.timer.call_later(kClientPatience, [this, &client] { drop(client); });
}

void Server::drop(const Client& client) {
  clients_.remove_if([&](const std::shared_ptr<Client>& each) { return each.get() == &client; });
}

}  // namespace reloader::control
