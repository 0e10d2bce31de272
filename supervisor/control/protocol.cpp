#include "supervisor/control/protocol.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace reloader::control {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 11> kVerbs{"status", "restart", "wait", "stop",   "ls",    "explain",
                                                  "pause",  "resume",  "logs", "follow", "attach"};

Json nullable(const std::optional<int>& value) {
  return value ? Json(*value) : Json();
}

std::optional<int> optional_int(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<int>());
}

}  // namespace

std::string format_request(const Request& request) {
  return std::string(kVerbs.at(static_cast<std::size_t>(request.verb))) + ' ' + request.operand + '\n';
}

std::optional<Request> parse_request(std::string_view line) {
  const std::string_view verb = line.substr(0, line.find(' '));
  const auto* const found = std::ranges::find(kVerbs, verb);
  if (found == kVerbs.end()) return std::nullopt;
  return Request{static_cast<Verb>(found - kVerbs.begin()),
                 std::string(line.substr(std::min(verb.size() + 1, line.size())))};
}

std::string format_frames(Frame::Kind kind, std::string_view bytes) {
  std::string frames;
  for (std::string_view piece; !(piece = bytes.substr(0, 255)).empty(); bytes.remove_prefix(piece.size()))
    frames.append({static_cast<char>(kind), static_cast<char>(piece.size())}).append(piece);
  return frames;
}

std::optional<Frame> parse_frame(std::string_view input) {
  const std::size_t length = input.size() < 2 ? 0 : static_cast<unsigned char>(input[1]);
  if (input.size() < 2 + length) return std::nullopt;
  return Frame{static_cast<Frame::Kind>(input[0]), std::string(input.substr(2, length))};
}

ServiceReport ServiceReport::from(const Status& status) {
  return {status.service,
          std::string(name_of(status.phase)),
          status.outlook == Status::Outlook::ready,
          status.generation,
          status.pid,
          status.address ? std::optional<int>(status.address->port) : std::nullopt,
          status.cause,
          status.result,
          status.output};
}

std::string format_reply(const std::vector<ServiceReport>& reports) {
  Json reply = Json::array();
  for (const ServiceReport& report : reports) {
    reply.push_back({{"service", report.service},
                     {"state", report.state},
                     {"current", report.current},
                     {"generation", report.generation},
                     {"pid", nullable(report.pid)},
                     {"port", nullable(report.port)},
                     {"cause", report.cause},
                     {"result", report.result},
                     {"output", report.output}});
  }
  return reply.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::optional<std::vector<ServiceReport>> parse_reply(std::string_view text) {
  try {
    std::vector<ServiceReport> reports;
    for (const Json& item : Json::parse(text)) {
      reports.push_back({item.at("service"), item.at("state"), item.at("current"), item.at("generation"),
                         optional_int(item.at("pid")), optional_int(item.at("port")), item.at("cause"),
                         item.at("result"), item.at("output")});
    }
    return reports;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace reloader::control
