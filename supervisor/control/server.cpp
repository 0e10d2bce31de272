#include "supervisor/control/server.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "loop/base/text.hpp"
#include "supervisor/changes/explain_path.hpp"
#include "supervisor/service/status.hpp"

namespace reloader::control {
namespace {

/// How long a client may take over its request.
constexpr Duration kClientPatience = 5s;
constexpr std::size_t kLongestBacklog = std::size_t{8} << 20;
/// Enough to show what a prompt is about.
constexpr std::size_t kShownOnAttach = 2048;

bool is_our_user(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

}  // namespace

struct Server::Client : std::enable_shared_from_this<Client> {
  enum class Stage { asking, rescanning, waiting, following, attached, answered };

  Client(Server& server, Fd socket)
      : stream(server.loop_, std::move(socket), [this, &server] { server.on_progress(*this); }),
        timer(server.loop_) {}

  Stage stage = Stage::asking;
  std::string service;
  std::vector<std::string> titles;  ///< Of the services whose output it gets.
  LogWriter writer{false};
  std::optional<winsize> size;
  IOStream stream;
  Timer timer;
};

Server::Server(IOLoop& loop, Supervisor& supervisor, const std::string& project_root)
    : loop_(loop),
      supervisor_(supervisor),
      name_(RuntimeFolder::prefix_for(project_root) + random_token() + ".sock"),
      listener_(
          add_accept_handler(loop, folder_.listen(name_), [this](Fd socket) { accept(std::move(socket)); })) {
  folder_.connect_to_all(project_root);  // Clears away the sockets of killed instances.
  observer_ = supervisor.add_observer([this](const Event& event) { observe(event); });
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
  } else if (client.stage == Client::Stage::attached && !client.stream.input_ended()) {
    take_keys(client);
  } else if (client.stage == Client::Stage::asking && end <= kLongestRequest) {
    const auto request = parse_request(input.substr(0, end));
    // One who has given up while we were suspended has been told that it did not work.
    pollfd connection{client.stream.fd(), 0, 0};
    if (!request || ::poll(&connection, 1, 0) != 0) return drop(client);
    client.stream.consume(end + 1);
    serve(client, *request);
  } else if (client.stream.input_ended() || input.size() > kLongestRequest) {
    drop(client);
  }
}

void Server::serve(Client& client, const Request& request) {
  const std::string& service = client.service = request.verb == Verb::explain ? "" : request.operand;
  if (request.verb == Verb::restart) supervisor_.restart(service, "restart requested");
  if (request.verb == Verb::stop) supervisor_.stop(service);
  if (request.verb == Verb::pause || request.verb == Verb::resume)
    supervisor_.pause(service, request.verb == Verb::pause);
  if (request.verb == Verb::wait) return begin_wait(client);
  if (request.verb >= Verb::logs) return begin_stream(client, request.verb);

  std::vector<ServiceReport> reports = reports_on(service);
  auto report = reports.begin();
  for (const Service* each : supervisor_.services(service)) {
    std::string& answer = (report++)->output;
    if (request.verb == Verb::ls || request.verb == Verb::explain) answer.clear();
    if (request.verb == Verb::explain)
      answer =
          printable(describe_path(each->settings(), request.operand, each->feed().explain(request.operand)));
    if (request.verb != Verb::ls) continue;
    for (const std::string& path : each->feed().files()) answer.append(printable(path)) += '\n';
  }
  reply(client, reports);
}

void Server::begin_wait(Client& client) {
  client.stage = Client::Stage::rescanning;
  client.timer.cancel();
  if (supervisor_.is_shutting_down())
    return;  // It asks again once we are gone: a new run may be waiting for that.
  autoreload::check_all(loop_, [this, weak = client.weak_from_this()] {
    const auto waiter = weak.lock();
    if (!waiter) return;
    for (Service* service : supervisor_.services(waiter->service)) service->check();
    waiter->stage = Client::Stage::waiting;
    check_waiter(*waiter);
  });
}

void Server::begin_stream(Client& client, Verb verb) {
  const std::vector<Service*> services = supervisor_.services(client.service);
  std::vector<ServiceReport> reports = reports_on(client.service);
  const bool is_attachable = services.size() == 1 && services.front()->has_own_terminal();
  for (ServiceReport& report : reports) {
    report.current = verb != Verb::attach || is_attachable;
    client.titles.push_back(report.service);
  }
  if (reports.empty() || !reports.front().current) return reply(client, reports);
  client.writer = LogWriter(services.size() > 1);
  std::string history =
      logbook_.text(client.writer, [&](const Logbook::Entry& entry) { return is_for(client, entry); });
  if (verb == Verb::logs) return reply(client, reports, history);
  if (verb == Verb::attach && history.size() > kShownOnAttach)
    history.erase(0, history.find('\n', history.size() - kShownOnAttach) + 1);
  client.stage = verb == Verb::attach ? Client::Stage::attached : Client::Stage::following;
  client.timer.cancel();
  client.stream.write(format_reply(reports) + history);
  client.stream.flush();
  if (verb == Verb::attach) take_keys(client);
}

void Server::take_keys(Client& client) {
  const std::vector<Service*> services = supervisor_.services(client.service);
  Generation* child = services.empty() ? nullptr : services.front()->child();
  while (const std::optional<Frame> frame = parse_frame(client.stream.input())) {
    client.stream.consume(2 + frame->bytes.size());
    if (frame->kind == Frame::Kind::keys && child != nullptr) child->job().type(frame->bytes);
    if (frame->kind != Frame::Kind::size || frame->bytes.size() != sizeof(winsize)) continue;
    std::memcpy(&client.size.emplace(), frame->bytes.data(), sizeof(winsize));
    if (child == nullptr) continue;
    child->job().resize(*client.size);
    child->job().signal_command(SIGWINCH);
  }
}

void Server::observe(const Event& event) {
  if (const auto* output = std::get_if<event::Output>(&event.what))
    return record({title_of(event), std::string(output->bytes), false});
  for (const auto& client : clients_) {
    if (client->stage == Client::Stage::waiting && !client->timer.is_pending())
      client->timer.call_later(0s, [this, &waiter = *client] { check_waiter(waiter); });
    if (!client->size || !std::holds_alternative<event::Started>(event.what)) continue;
    for (Service* service : supervisor_.services(client->service)) {
      if (service->child() != nullptr) service->child()->job().resize(*client->size);
    }
  }
}

std::string Server::title_of(const Event& event) const {
  if (!event.service.empty()) return event.service;
  const std::vector<Service*> services = supervisor_.services();
  return services.size() == 1 ? services.front()->status().service : "";
}

void Server::record(const Logbook::Entry& entry) {
  logbook_.add(entry);
  for (const auto& client : clients_) {
    const bool is_listening =
        client->stage == Client::Stage::following || client->stage == Client::Stage::attached;
    // One that has stalled misses output, and holds nobody up.
    if (!is_listening || !is_for(*client, entry) || client->stream.backlog() > kLongestBacklog) continue;
    client->stream.write(client->writer.write(entry));
    client->stream.flush();
  }
}

bool Server::is_for(const Client& client, const Logbook::Entry& entry) {
  return client.service.empty() || entry.service.empty() ||
         std::ranges::count(client.titles, entry.service) > 0;
}

std::string Server::history() const {
  LogWriter writer(supervisor_.services().size() > 1);
  return logbook_.text(writer, [](const Logbook::Entry&) { return true; });
}

void Server::check_waiter(Client& client) {
  const std::vector<Status> statuses = supervisor_.statuses(client.service);
  if (!is_wait_over(statuses)) return;
  std::vector<ServiceReport> reports;
  for (const Status& status : statuses) {
    // A wait that one failure has cut short has no result for the services that are still on their way.
    if (status.outlook != Status::Outlook::pending) reports.push_back(ServiceReport::from(status));
  }
  reply(client, reports);
}

std::vector<ServiceReport> Server::reports_on(const std::string& service) const {
  std::vector<ServiceReport> reports;
  std::ranges::transform(supervisor_.statuses(service), std::back_inserter(reports), ServiceReport::from);
  return reports;
}

void Server::reply(Client& client, const std::vector<ServiceReport>& reports, std::string_view rest) {
  client.stage = Client::Stage::answered;
  client.stream.write(format_reply(reports));
  client.stream.write(rest);
  client.stream.flush();
  client.timer.cancel();  // A pager takes its time.
  if (client.stream.backlog() == 0) drop(client);
}

void Server::drop(const Client& client) {
  clients_.remove_if([&](const std::shared_ptr<Client>& each) { return each.get() == &client; });
}

}  // namespace reloader::control
