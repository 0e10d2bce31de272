#include "cli/smoke/report.hpp"

#include <fmt/format.h>

#include "supervisor/http/markup.hpp"

namespace reloader {

std::string to_junit(const std::string& suite, const std::vector<SmokeStep>& steps) {
  std::string cases;
  Duration total = 0s;
  int failures = 0;
  for (const SmokeStep& step : steps) {
    total += step.elapsed;
    cases += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", escape_markup(suite),
                         escape_markup(step.name), to_milliseconds(step.elapsed) / 1000);
    if (!step.failure) {
      cases += "/>\n";
      continue;
    }
    ++failures;
    cases += fmt::format(">\n      <failure message=\"{}\">{}</failure>\n    </testcase>\n",
                         escape_markup(*step.failure), escape_markup(step.output));
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" time=\"{:.3f}\">\n{}  "
      "</testsuite>\n</testsuites>\n",
      escape_markup(suite), steps.size(), failures, to_milliseconds(total) / 1000, cases);
}

}  // namespace reloader
