#include "watcher/tree/file_table.hpp"

#include <random>
#include <set>

#include "tests/unit/support.hpp"

namespace reloader::testing {
namespace {

TEST_CASE("after any adds and erases a file table holds what a set would, in order") {
  std::minstd_rand dice(1);
  FileTable table;
  std::set<std::string> expected;
  for (int count = 1; count <= 20'000; ++count) {
    const std::string name = std::to_string(dice() % 500);
    REQUIRE((table.find(name) != nullptr) == expected.contains(name));
    if (dice() % 5 < (count / 2000 % 2 == 0 ? 1 : 4)) {
      table.erase(name);
      expected.erase(name);
    } else {
      table[name];
      expected.insert(name);
    }
    REQUIRE(table.size() == expected.size());
    if (count % 333 != 0) continue;
    std::vector<std::string> names;
    for (const FileEntry& entry : table.entries()) names.emplace_back(table.name(entry));
    REQUIRE(names == std::vector(expected.begin(), expected.end()));
  }
}

}  // namespace

}  // namespace reloader::testing
