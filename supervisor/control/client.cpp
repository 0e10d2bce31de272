#include "supervisor/control/client.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <stdexcept>

#include "loop/base/path.hpp"
#include "supervisor/instance/runtime_folder.hpp"

namespace reloader::control {
namespace {

std::vector<Fd> find_instances(std::string folder) {
  const RuntimeFolder runtime;
  for (;; folder = std::string(parent_of(folder))) {
    if (std::vector<Fd> instances = runtime.connect_to_all(folder); !instances.empty()) return instances;
    // A project of its own must not be mistaken for the one around it.
    if (folder == "/" || exists(join_path(folder, "reloader.toml"))) return {};
  }
}

}  // namespace

bool is_running(const std::string& folder) {
  return !find_instances(folder).empty();
}

std::vector<ServiceReport> ask(const std::string& folder, const Request& request) {
  const std::vector<Fd> instances = find_instances(folder);
  if (instances.empty())
    throw std::runtime_error("nothing is running in this project; start it with \"reloader run\"");
  const std::string line = format_request(request);
  const timeval patience{.tv_sec = request.verb == Verb::wait ? 0 : 5, .tv_usec = 0};
  for (const Fd& instance : instances) {
    ::setsockopt(instance.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    ::send(instance.get(), line.data(), line.size(), MSG_NOSIGNAL);
  }
  std::vector<ServiceReport> reports;
  for (const Fd& instance : instances) {
    const auto reply = parse_reply(read_up_to(instance.get(), std::string::npos));
    if (!reply) throw std::runtime_error("reloader did not answer: it has ended, or is suspended");
    std::ranges::copy(*reply, std::back_inserter(reports));
  }
  return reports;
}

}  // namespace reloader::control
