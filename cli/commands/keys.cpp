#include "cli/commands/keys.hpp"

#include <algorithm>

#include "loop/base/text.hpp"

namespace reloader {

void obey_typed_line(std::string_view line, Session& session) {
  Supervisor& supervisor = session.supervisor();
  const std::string key = lowercase(line);
  if (key.empty()) {
    supervisor.revive("Enter pressed");
  } else if (is_one_of(key, "r rs")) {
    supervisor.restart({}, "restart requested");
  } else if (key == "p") {
    supervisor.pause({}, std::ranges::none_of(supervisor.services(), [](const Service* service) {
                       return service->state().paused.has_value();
                     }));
  } else if (key == "c") {
    session.log().clear_screen();
  } else if (key == "q") {
    supervisor.shut_down();
  } else {
    supervisor.notify(event::Notice::Level::warning,
                      "with Enter: r restarts, p pauses and resumes, c clears, q quits, h shows this");
  }
}

}  // namespace reloader
