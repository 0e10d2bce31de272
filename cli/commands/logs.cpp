#include <poll.h>
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/commands/instances.hpp"
#include "cli/output.hpp"
#include "supervisor/terminal/escapes.hpp"

namespace reloader {

int logs_command(const Invocation& invocation) {
  std::vector<control::Answer> answers =
      ask_about_service(invocation, invocation.has_switch ? control::Verb::follow : control::Verb::logs);
  const bool is_for_terminal = ::isatty(STDOUT_FILENO) != 0;
  // Whole lines, so that no escape sequence is cut in two.
  const auto pass_on = [&](std::string& text, bool is_last) {
    const std::size_t length =
        is_last || is_for_terminal || text.size() > 65536 ? text.size() : text.rfind('\n') + 1;
    print(is_for_terminal ? text : plain_text(std::string_view(text).substr(0, length)));
    text.erase(0, length);
  };
  for (control::Answer& answer : answers) pass_on(answer.rest, false);
  while (!answers.empty()) {
    std::vector<pollfd> waits;
    waits.reserve(answers.size());
    for (const control::Answer& answer : answers) waits.push_back({answer.connection.get(), POLLIN, 0});
    ::poll(waits.data(), waits.size(), -1);
    for (std::size_t at = answers.size(); at-- > 0;) {
      if (waits[at].revents == 0) continue;
      const std::string more = read_some(waits[at].fd);
      pass_on(answers[at].rest += more, more.empty());
      if (more.empty()) answers.erase(answers.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }
  return 0;
}

}  // namespace reloader
