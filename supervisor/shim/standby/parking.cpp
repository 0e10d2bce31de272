#include "supervisor/shim/standby/parking.hpp"

#include <linux/futex.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "supervisor/shim/berth.hpp"
#include "supervisor/shim/segment.hpp"

namespace reloader::shim {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

Berth* berth = nullptr;

/// Reloader holds the output back.
bool is_harmless_to_write(const char* path) {
  if (is_runtimes_own(path)) return true;
  return any_word("/dev/null /dev/pts /dev/stdout /dev/stderr",
                  [&](std::string_view device) { return lies_in(path, device); });
}

}  // namespace

void join_berth() {
  const char* variable = find_variable(kBerthVariable);
  if (variable != nullptr) berth = attach<Berth>(variable);
}

bool is_standby() {
  return berth != nullptr && berth->stage != Berth::released;
}

std::int64_t await_turn() {
  if (berth == nullptr) return 0;
  std::uint32_t stage = berth->stage;
  for (; stage == Berth::parked; stage = berth->stage)
    system_call(SYS_futex, &berth->stage, FUTEX_WAIT, Berth::parked, nullptr);
  return stage == Berth::released ? berth->lost_ns.load() : 0;
}

void before_effect(const char* what) {
  if (std::uint32_t stage = Berth::booting;
      berth != nullptr && berth->stage.compare_exchange_strong(stage, Berth::parked)) {
    timespec now{};
    system_call(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    berth->parked_at_ns = now.tv_sec * kSecond + now.tv_nsec;
    std::strncpy(berth->parked_before.data(), what, berth->parked_before.size() - 1);
  }
  await_turn();
}

void before_lookup(At where) {
  await_turn();  // Each thread and process stops at its next call, once one has.
  if (!is_standby() || where.path == nullptr) return;
  const std::uint64_t name = digest_of(last_name_of(where.path));
  for (const Berth::HotFile& file : berth->hot_files) {
    struct stat status {};
    if (file.name == name && system_call(SYS_newfstatat, where.folder, where.path, &status, 0) == 0 &&
        status.st_ino == file.inode)
      return before_effect(where.path);
  }
}

void before_write(At where) {
  await_turn();
  if (is_standby() && where.path != nullptr && !is_harmless_to_write(where.path)) before_effect(where.path);
}

void before_exec(const char* path) {
  await_turn();
  if (is_standby() && path != nullptr &&
      std::ranges::count(berth->programs, digest_of(last_name_of(path))) == 0)
    before_effect(path);
}

/// Rust and libstdc++ wait in this way, until a time on the monotonic clock.
void before_numbered_call(long number, std::array<long, 6>& words, timespec& spare) {
  if (number != SYS_futex || (words[1] & ~FUTEX_PRIVATE_FLAG & 0xFFFF) != FUTEX_WAIT_BITSET || words[3] == 0)
    return;
  spare = shifted(*reinterpret_cast<const timespec*>(words[3]), await_turn());  // NOLINT(*-int-to-ptr)
  words[3] = reinterpret_cast<long>(&spare);
}

bool is_monotonic(clockid_t clock) {
  return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_MONOTONIC_COARSE ||
         clock == CLOCK_BOOTTIME;
}

timespec shifted(timespec time, std::int64_t nanoseconds) {
  if (nanoseconds == 0 || time.tv_sec >= kSecond) return time;  // That means never.
  const std::int64_t sum = time.tv_sec * kSecond + time.tv_nsec + nanoseconds;
  return {sum / kSecond, sum % kSecond};
}

}  // namespace reloader::shim
