#include <filesystem>

#include "tests/fuzz/targets.hpp"
#include "tests/unit/support.hpp"

namespace reloader::fuzz {
namespace {

TEST_CASE("the fuzzers' seeds, and all that they have found, pass") {
  for (const Target& target : targets()) {
    for (const auto& file : std::filesystem::directory_iterator(RELOADER_SOURCE "/tests/fuzz/seeds/" +
                                                                std::string(target.name))) {
      CAPTURE(file.path().string());
      CHECK_NOTHROW(target.run(read_file(file.path(), 1 << 20).value()));
    }
  }
}

}  // namespace
}  // namespace reloader::fuzz
