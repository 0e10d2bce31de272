// The libFuzzer entry point. FUZZ_TARGET names the target.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "loop/base/text.hpp"
#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using reloader::fuzz::Target;
  static const auto targets = reloader::fuzz::targets();
  static const auto target =
      std::ranges::find(targets, reloader::environment_value("FUZZ_TARGET").value_or(""), &Target::name);
  if (target == targets.end()) std::abort();
  target->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
