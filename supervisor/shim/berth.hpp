#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace reloader::shim {

/// "SEGMENT:KEY", in hex.
inline constexpr std::string_view kBerthVariable = "RELOADER_STANDBY";

constexpr std::uint64_t digest_of(std::string_view text, std::uint64_t seed = 0) {
  std::uint64_t digest = 0xCBF29CE484222325 + seed;  // FNV-1a
  for (const char c : text) digest = (digest ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return digest;
}

/// The shared memory in which one standby waits for its turn. Unused entries of its lists are zero.
struct Berth {
  enum Stage : std::uint32_t { booting, parked, released };
  struct HotFile {
    std::uint64_t name;  ///< A digest.
    std::uint64_t inode;
  };

  std::uint64_t key;
  std::atomic<std::uint32_t> stage;  ///< A futex.
  std::atomic<std::int64_t> parked_at_ns;
  /// How long it was parked. Its monotonic clocks lag by that much for good, so that no timeout has run out.
  std::atomic<std::int64_t> lost_ns;
  std::array<HotFile, 64> hot_files;       ///< It parks before it touches one.
  std::array<std::uint64_t, 64> programs;  ///< Digests of the names of those that it may run.
  std::array<char, 256> parked_before;     ///< For people.
};

}  // namespace reloader::shim
