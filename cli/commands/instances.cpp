#include "cli/commands/instances.hpp"

#include <fmt/format.h>

#include "loop/base/text.hpp"

namespace reloader {

std::vector<control::Answer> ask_about_service(const Invocation& invocation, control::Verb verb) {
  const std::string service = invocation.operands.empty() ? "" : printable(invocation.operands.front());
  std::vector<control::Answer> answers = control::send(invocation.folder, {verb, service});
  std::erase_if(answers, [](const control::Answer& answer) { return answer.reports.empty(); });
  if (!answers.empty()) return answers;
  std::vector<std::string> names;
  for (const control::ServiceReport& report :
       control::reports_of(control::send(invocation.folder, {control::Verb::status, {}})))
    names.push_back(report.service);
  throw std::runtime_error(
      fmt::format("no service called \"{}\" is running; there are: {}", service, join(names, ", ")));
}

}  // namespace reloader
