#include <nlohmann/json.hpp>

#include <array>

#include "cli/log/messages.hpp"
#include "loop/base/overloaded.hpp"

namespace reloader {
namespace {

using Json = nlohmann::ordered_json;

template <typename Enum, std::size_t Size>
const char* name_in(const std::array<const char*, Size>& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

Json with_status(Json fields, const ExitStatus& status) {
  fields["code"] = status.signal == 0 ? Json(status.code) : Json();
  fields["signal"] = status.signal != 0 ? Json(signal_name(status.signal)) : Json();
  return fields;
}

Json fields_of(const Event& event) {
  constexpr std::array kActions{"restart", "build", "signal", "refresh"};
  constexpr std::array kPolicies{"wait", "restart", "quit"};
  return std::visit(
      Overloaded{
          [&](const event::Changed& change) -> Json {
            return {
                {"event", "changed"}, {"paths", change.paths}, {"action", name_in(kActions, change.action)}};
          },
          [](const event::BuildStarted& build) -> Json {
            return {{"event", "build_started"}, {"command", build.command}};
          },
          [](const event::BuildCancelled&) -> Json {
            return {{"event", "build_cancelled"}};
          },
          [](const event::BuildFinished& build) {
            return with_status({{"event", "build_finished"},
                                {"ok", build.status.succeeded()},
                                {"ms", to_milliseconds(build.elapsed)}},
                               build.status);
          },
          [](const event::Kept&) -> Json {
            return {{"event", "kept"}};
          },
          [](const event::Started& start) -> Json {
            return {{"event", "started"},
                    {"pid", start.pid},
                    {"command", start.command},
                    {"warm", start.warmth && start.warmth->is_warm}};
          },
          [](const event::Ready& ready) -> Json {
            return {{"event", "ready"},
                    {"port", ready.address ? Json(ready.address->port) : Json()},
                    {"url", ready.address && ready.is_http ? Json(ready.address->url()) : Json()},
                    {"ms", to_milliseconds(ready.elapsed)}};
          },
          [](const event::NotReady&) -> Json {
            return {{"event", "not_ready"}};
          },
          [&](const event::Exited& exit) {
            return with_status({{"event", "exited"}, {"next", name_in(kPolicies, exit.next)}}, exit.status);
          },
          [](const event::Stopped& stop) {
            return with_status({{"event", "stopped"}, {"killed", stop.killed}}, stop.status);
          },
          [](const event::Refreshed& refresh) -> Json {
            return {{"event", "refreshed"}, {"styles_only", !refresh.assets.empty()}};
          },
          [](const event::Output&) { return Json(); },
          [](const event::Notice&) -> Json {
            return {{"event", "notice"}};
          },
          [](const Status& status) -> Json {
            return {{"event", "state"}, {"state", name_of(status.phase)}};
          },
      },
      event.what);
}

}  // namespace

std::string to_json(const Event& event, const Message& message) {
  constexpr std::array kLevels{"debug", "info", "warning", "error"};
  Json line = fields_of(event);
  line["time"] = std::chrono::duration<double>(WallClock::now().time_since_epoch()).count();
  line["level"] = name_in(kLevels, message.level);
  line["service"] = event.service.empty() ? Json() : Json(event.service);
  line["generation"] = event.generation;
  line["message"] = message.text;
  return line.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace reloader
