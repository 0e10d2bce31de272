#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/config/project.hpp"
#include "cli/output.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/changes/explain_path.hpp"
#include "supervisor/control/client.hpp"

namespace reloader {

int explain_command(const Invocation& invocation) {
  const std::string path = absolute_path(invocation.operands.front(), invocation.folder);
  const auto tell = [&](const std::string& service, const std::string& answer) {
    print(printable(fmt::format("{}{} {}", service.empty() ? "" : service + ": ",
                                shorten(path, invocation.folder), answer)) +
          '\n');
  };
  if (!invocation.has_settings() && control::is_running(invocation.folder)) {
    const auto reports =
        control::reports_of(control::send(invocation.folder, {control::Verb::explain, printable(path)}));
    for (const control::ServiceReport& report : reports)
      tell(reports.size() > 1 ? report.service : "", report.output);
    return 0;
  }
  for (const ServiceSettings& service : load_project(invocation, {}).services)
    tell(service.name, describe_path(service, path, std::nullopt));
  return 0;
}

}  // namespace reloader
