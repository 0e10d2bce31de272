#include <cstring>

#include "loop/base/text.hpp"
#include "supervisor/access/file_kinds.hpp"
#include "supervisor/access/go_modules.hpp"
#include "supervisor/access/input_rules.hpp"
#include "supervisor/access/installers.hpp"
#include "supervisor/access/report_ring.hpp"
#include "supervisor/access/write_evidence.hpp"
#include "tests/unit/support.hpp"

namespace reloader::testing {
namespace {

TEST_CASE("what is an input") {
  using enum shim::Kind;
  using enum Relevance;
  const Places places{"/home/me/repo/app", "/home/me/repo", "/home/me", "/tmp"};
  // clang-format off
  const std::vector<std::pair<Lookup, Relevance>> rows{
    {{read, "/home/me/repo/app/local.json", false, false, true}, input},
    {{read, "/home/me/repo/app/upload.json"}, none},
    {{read, "/home/me/lib/late.py"}, input},
    {{read, "/home/me/repo/app/dist/late.js", false, true}, input},
    {{read, "/home/me/repo/app/dist/served.js"}, none},
    {{looked_at, "/home/me/lib/cached.py"}, input},
    {{looked_at, "/home/me/lib/data.csv", false, false, true}, none},
    {{looked_at, "/home/me/lib/libx.a", true}, input},
    {{looked_at, "/home/me/lib/x.o", true}, none},
    {{started, "/home/me/bin/tool"}, input},
    {{read, "/usr/lib/python3/os.py"}, none},
    {{read, "/etc/hosts", false, false, true}, none},
    {{read, "/usr/local/lib/python3/site-packages/x.py"}, input},
    {{read, "/home/me/repo/.git/HEAD", true}, none},
    {{read, "/home/me/repo/app/node_modules/.cache/x.js", false, true, true}, none},
    {{read, "/home/me/.cache/tool/x.py"}, none},
    {{read, "/home/me/.cache/pypoetry/virtualenvs/a/lib/python3/site-packages/x.py"}, input},
    {{read, "/home/me/.aws/credentials", false, false, true}, none},
    {{read, "/home/me/.pyenv/lib/os.py"}, input},
    {{read, "/home/me/data/app.sqlite3", false, false, true}, none},
    {{read, "/home/me/data/state.json", false, false, true, true}, none},
    {{read, "/tmp/cc123.s", true, false, false, true}, none},
    {{missing, "/home/me/repo/node_modules/lib", false, true, true}, input},
    {{missing, "/home/node_modules", false, true, true}, after_failure},
    {{missing, "/home/me/repo/app/x.h", true}, after_failure},
    {{listed, "/home/me/env/lib/python3/site-packages", false, false, true}, input},
    {{listed, "/home/me/env/lib/python3/site-packages/x", false, false, true}, after_failure},
  };
  // clang-format on
  for (const auto& row : rows)
    CHECK_MESSAGE(relevance_of(row.first, places) == row.second, std::string(row.first.path));
  CHECK(relevance_of({read, "/usr/share/app/x.py"}, {"/usr/share/app", "/usr/share/app", "/root", "/tmp"}) ==
        input);
}

TEST_CASE("what is prose") {
  for (const char* path :
       {"README", "Readme.txt", "a/notes.md", "LICENSE", "docs/a/figure.png", "doc/guide.txt"})
    CHECK(is_prose(path));
  for (const char* path :
       {"app.txt", "requirements.txt", "readme.py", "docs/conf.py", "docs/requirements.txt", "a/docs/x.png"})
    CHECK_FALSE(is_prose(path));
}

TEST_CASE("installers are known by their command lines") {
  const auto found_in = [](std::string_view line) { return installer_in(split(line, " ")).value_or(""); };
  CHECK(found_in("npm install left-pad") == "npm");
  CHECK(found_in("node /usr/lib/node_modules/npm/bin/npm-cli.js --silent ci") == "npm");
  CHECK(found_in("/venv/bin/python3.11 -m pip uninstall x") == "pip");
  CHECK(found_in("node /opt/yarn.js --offline") == "yarn");
  CHECK(found_in("uv pip install x") == "uv");
  for (const char* line : {"npm start", "npm run install", "uv run app.py sync", "node app.js install",
                           "vim npm install", "npm", ""})
    CHECK(found_in(line).empty());
}

TEST_CASE("go.mod and go.work name their local modules") {
  using Folders = std::vector<std::string>;
  CHECK(local_modules_in("module a\r\nreplace b => ../b // note\r\nreplace (\n\tc v1.0.0 => \"/x/c d\"\n\te "
                         "=> f v1.2.3\n)\n// replace g => ./g") == Folders{"../b", "/x/c d"});
  CHECK(local_modules_in("go 1.19\nuse ./a\nuse (\n\t.\n\t../b\n)") == Folders{"./a", ".", "../b"});
}

TEST_CASE("a change is put down to a blind child only if its count moved just then") {
  using Finding = WriteEvidence::Finding;
  using What = Change::What;
  WriteEvidence evidence;
  TimePoint now(1h);
  std::uint64_t count = 0;
  const auto weigh = [&](const char* path, What what, bool child_writes, bool is_source = false) {
    now += 20ms;
    const Change change{.path = path, .real = path, .what = what, .heard = Change::Heard{now, now}};
    evidence.note_count(count += child_writes ? 4096 : 0, now + 50us, now + 50us);
    return evidence.weigh({change, 10, [=] { return is_source; }}, now);
  };
  CHECK(weigh("upload", What::created, true) == Finding::child);
  CHECK(weigh("drawing", What::created, false) == Finding::someone_else);
  CHECK(weigh("new.go", What::created, true, true) == Finding::perhaps_child);
  CHECK(weigh("upload", What::written, false) == Finding::someone_else);
  CHECK(weigh("upload", What::removed, false) == Finding::child);
  for (const Finding expected :
       {Finding::perhaps_child, Finding::perhaps_child, Finding::child, Finding::child})
    CHECK(weigh("state", What::written, true) == expected);
  for (int save = 0; save < 5; ++save) CHECK(weigh("drawing", What::written, true) == Finding::someone_else);

  // Each is moved in a while after it was written. One burst cannot account for both.
  const TimePoint drafted = now += 20ms;
  evidence.note_count(count += 4096, now + 50us, now + 50us);
  for (const auto& [path, expected] :
       {std::pair("first", Finding::child), {"second", Finding::someone_else}}) {
    now += 20ms;
    const Change moved{.path = path,
                       .real = path,
                       .what = What::created,
                       .was_moved_here = true,
                       .heard = Change::Heard{now, now}};
    CHECK(evidence.weigh({moved, 10, [] { return false; }, drafted}, now) == expected);
  }
}

TEST_CASE("the ring's reader steps over a writer that has stalled, and comes back for it") {
  ReportRing ring("/project");
  shim::Ring& memory = ring.memory();
  const auto reserve = [&](std::string_view path) {
    const std::uint64_t position = memory.head.fetch_add(shim::size_of_entry(path.size()));
    shim::Report report{};
    report.path_length = static_cast<std::uint16_t>(path.size());
    std::memcpy(memory.at(position) + sizeof position, &report, sizeof report);
    path.copy(memory.at(position) + sizeof position + sizeof report, path.size());
    return position;
  };
  const auto seal = [&](std::uint64_t position) { memory.seal_at(position).store(memory.key + position); };
  const auto read = [&] {
    std::string paths;
    ring.read([&](const shim::Report&, std::string_view path) { paths += path; }, SIZE_MAX);
    return paths;
  };
  const std::uint64_t stalled = reserve("/slow");
  seal(reserve("/quick"));
  CHECK(read() == "/quick");
  seal(stalled);
  CHECK(read() == "/slow");
  const std::string longest(shim::kLongestPath, 'x');
  while (memory.head < 2 * shim::kCapacity) {
    seal(reserve(longest));
    REQUIRE(read() == longest);
  }
  CHECK(memory.head - memory.tail < shim::kCapacity / 16);
}

}  // namespace

}  // namespace reloader::testing
