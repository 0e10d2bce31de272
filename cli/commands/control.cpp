#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/commands/commands.hpp"
#include "cli/output.hpp"
#include "loop/base/text.hpp"
#include "supervisor/control/client.hpp"
#include "supervisor/terminal/escapes.hpp"

namespace reloader {
namespace {

using control::ServiceReport;

std::string format_table(const std::vector<ServiceReport>& reports) {
  using Row = std::array<std::string, 7>;
  const auto number = [](const std::optional<int>& value) { return value ? std::to_string(*value) : "-"; };
  std::vector<Row> rows{{"SERVICE", "STATE", "PID", "PORT", "GENERATION", "CAUSE", "RESULT"}};
  for (const ServiceReport& report : reports) {
    rows.push_back({printable(report.service), report.state, number(report.pid), number(report.port),
                    std::to_string(report.generation), printable(report.cause),
                    report.result.empty() ? "-" : printable(report.result)});
  }
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    std::ranges::transform(row, widths, widths.begin(), [](const std::string& cell, std::size_t width) {
      return std::max(cell.size(), width);
    });
  }
  std::string table;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column)
      table += fmt::format("{:{}}  ", row.at(column), widths.at(column));
    table += row.back() + '\n';
  }
  return table;
}

int judge_wait(const std::vector<ServiceReport>& reports) {
  for (const ServiceReport& report : reports) {
    if (report.current) continue;
    const bool ends_line = report.output.empty() || report.output.ends_with('\n');
    write_all(STDERR_FILENO, (::isatty(STDERR_FILENO) != 0 ? report.output : plain_text(report.output)) +
                                 (ends_line ? "" : "\n"));
    complain(fmt::format("{} ({}){}", report.service, report.state,
                         report.result.empty() ? "" : ": " + report.result));
  }
  return std::ranges::all_of(reports, &ServiceReport::current) ? 0 : 1;
}

}  // namespace

int control_command(const Invocation& invocation) {
  control::Request request = *control::parse_request(invocation.subcommand->name);
  if (!invocation.operands.empty()) request.operand = printable(invocation.operands.front());
  const std::vector<ServiceReport> reports = control::ask(invocation.folder, request);
  if (reports.empty()) {
    std::vector<std::string> names;
    for (const ServiceReport& report : control::ask(invocation.folder, {control::Verb::status, {}}))
      names.push_back(report.service);
    throw std::runtime_error(fmt::format("no service called \"{}\" is running; there are: {}",
                                         request.operand, join(names, ", ")));
  }
  if (request.verb == control::Verb::status)
    print(invocation.json ? control::format_reply(reports) : format_table(reports));
  return request.verb == control::Verb::wait ? judge_wait(reports) : 0;
}

}  // namespace reloader
