#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/commands/commands.hpp"
#include "cli/commands/instances.hpp"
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

std::string format_failures(const std::vector<ServiceReport>& reports) {
  constexpr std::size_t kLinesShown = 10;
  std::string text;
  for (const ServiceReport& report : reports) {
    const std::string output = plain_text(report.output);
    const auto lines = lines_of(output);
    if (!lines.empty()) text += '\n';
    for (const std::string_view line : std::span(lines).last(std::min(lines.size(), kLinesShown)))
      text += fmt::format("{} | {}\n", printable(report.service), line);
  }
  return text;
}

int judge_wait(const std::vector<ServiceReport>& reports) {
  for (const ServiceReport& report : reports) {
    if (report.current) continue;
    const bool ends_line = report.output.empty() || report.output.ends_with('\n');
    show_output(report.output + (ends_line ? "" : "\n"));
    complain(fmt::format("{} ({}){}", report.service, report.state,
                         report.result.empty() ? "" : ": " + report.result));
  }
  return std::ranges::all_of(reports, &ServiceReport::current) ? 0 : 1;
}

}  // namespace

int control_command(const Invocation& invocation) {
  const control::Verb verb = control::parse_request(invocation.subcommand->name)->verb;
  const std::vector<ServiceReport> reports = control::reports_of(ask_about_service(invocation, verb));
  if (verb == control::Verb::status)
    print(invocation.has_switch ? control::format_reply(reports)
                                : format_table(reports) + format_failures(reports));
  return verb == control::Verb::wait ? judge_wait(reports) : 0;
}

}  // namespace reloader
