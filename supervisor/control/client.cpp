#include "supervisor/control/client.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <stdexcept>

#include "loop/base/path.hpp"
#include "supervisor/instance/runtime_folder.hpp"

namespace reloader::control {
namespace {

constexpr Duration kLaunchTime = 1s;

std::vector<Fd> find_instances(std::string folder) {
  const RuntimeFolder runtime;
  for (;; folder = std::string(parent_of(folder))) {
    if (std::vector<Fd> instances = runtime.connect_to_all(folder); !instances.empty()) return instances;
    // A project of its own must not be mistaken for the one around it.
    if (folder == "/" || exists(join_path(folder, "reloader.toml"))) return {};
  }
}

/// Nothing if an instance has not answered.
std::optional<std::vector<Answer>> try_sending(std::vector<Fd> instances, const Request& request) {
  const std::string line = format_request(request);
  const timeval patience{.tv_sec = request.verb == Verb::wait ? 0 : 5, .tv_usec = 0};
  for (const Fd& instance : instances) {
    ::setsockopt(instance.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    ::send(instance.get(), line.data(), line.size(), MSG_NOSIGNAL);
  }
  std::vector<Answer> answers;
  for (Fd& instance : instances) {
    std::string text;
    std::size_t end = std::string::npos;
    for (std::string more; end == std::string::npos && !(more = read_some(instance.get())).empty();
         text += more) {
      if (const std::size_t at = more.find('\n'); at != std::string::npos) end = text.size() + at;
    }
    auto reports =
        end != std::string::npos ? parse_reply(std::string_view(text).substr(0, end)) : std::nullopt;
    if (!reports) return std::nullopt;
    answers.push_back({std::move(*reports), std::move(instance), text.substr(end + 1)});
  }
  return answers;
}

}  // namespace

bool is_running(const std::string& folder) {
  return !find_instances(folder).empty();
}

std::vector<Answer> send(const std::string& folder, const Request& request) {
  const bool is_patient = request.verb == Verb::wait;
  for (TimePoint since = Clock::now();; ::poll(nullptr, 0, 5)) {
    std::vector<Fd> instances = find_instances(folder);
    if (instances.empty() && is_patient && Clock::now() - since < kLaunchTime) continue;
    if (instances.empty())
      throw std::runtime_error("nothing is running in this project; start it with \"reloader run\"");
    const TimePoint asked = Clock::now();
    if (auto answers = try_sending(std::move(instances), request)) return std::move(*answers);
    since += Clock::now() - asked;
    if (!is_patient || Clock::now() - since > kLaunchTime)
      throw std::runtime_error("reloader did not answer: it has ended, or is suspended");
  }
}

std::vector<ServiceReport> reports_of(const std::vector<Answer>& answers) {
  std::vector<ServiceReport> reports;
  for (const Answer& answer : answers) std::ranges::copy(answer.reports, std::back_inserter(reports));
  return reports;
}

}  // namespace reloader::control
