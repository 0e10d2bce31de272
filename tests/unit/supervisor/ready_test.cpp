#include "loop/base/text.hpp"
#include "supervisor/ready/own_reloader.hpp"
#include "supervisor/ready/port_choice.hpp"
#include "supervisor/terminal/escapes.hpp"
#include "tests/unit/support.hpp"

namespace reloader {
namespace {

TEST_CASE("which of a child's ports it serves on") {
  struct Row {
    std::vector<std::uint16_t> open;
    PortHints hints;
    Duration open_for;
    int expected;
  };
  const std::vector<Row> rows{
      {{8000, 3000}, {}, 0s, 3000},
      {{9229}, {}, 1min, 0},
      {{9090, 18080}, {}, 0s, 18080},
      {{3000, 4000}, {.debuggers = {3000}}, 0s, 4000},
      {{3000, 8000}, {.variable = 8000, .last = 3000}, 0s, 8000},
      {{3000}, {.variable = 8000}, 1s, 0},
      {{3000}, {.variable = 8000}, 3s, 3000},
      {{3000}, {.variable = 8000, .last = 3000, .last_count = 1}, 0s, 3000},
      {{3000, 8000}, {.last = 8000, .last_count = 1}, 0s, 8000},
      {{41234}, {.last = 40000, .last_count = 1}, 0s, 41234},
      {{9000}, {.last = 3000, .last_count = 2}, 5s, 0},
      {{9000}, {.last = 3000, .last_count = 2}, 10s, 9000},
  };
  for (const Row& row : rows)
    CHECK(choose_port(row.open, row.hints, row.open_for).port.value_or(0) == row.expected);
}

TEST_CASE("debuggers' ports are read from command lines") {
  const auto ports = [](std::string_view line) { return debugger_ports_in(split(line, " ")); };
  using Ports = std::set<std::uint16_t>;
  CHECK(ports("node --inspect-brk=[::1]:1 --inspect-port 2 app.js --port 3") == Ports{1, 2});
  CHECK(ports("java -agentlib:jdwp=transport=dt_socket,address=*:4,server=y -jar a.jar") == Ports{4});
  CHECK(ports("python -m debugpy --listen localhost:5 app.py") == Ports{5});
  CHECK(ports("server --listen :6").empty());
}

TEST_CASE("which commands have a reloader of their own") {
  const auto has_one = [](std::string_view line) {
    return advice_on_own_reloader(split(line, " "), "", false).has_value();
  };
  for (const char* line : {"node /p/node_modules/.bin/tsx watch a.ts", "node /x/nodemon.js a.js",
                           "python -m flask run --debug", "node /x/vite"})
    CHECK(has_one(line));
  for (const char* line : {"python manage.py runserver --noreload", "node /x/tsx a.ts", "node /x/vite build",
                           "node /x/tsc --watch", "uvicorn a:b"})
    CHECK_FALSE(has_one(line));
}

TEST_CASE("output is shown as a terminal would leave it") {
  CHECK(plain_text("\x1b[1;31ma\x1b[m\r\n10%\r\x1b[2K100%\n") == "a\n100%\n");
  CHECK(plain_text("\x1b]8;;http://x\x1b\\link\x1b]8;;\a \x1b(Bab\bc\x1b[?25h") == "link ac");
  CHECK(plain_text("\x1b]0;cut off\nnext\x1b[") == "\nnext");
}

}  // namespace

}  // namespace reloader
