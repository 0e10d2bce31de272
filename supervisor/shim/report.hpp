#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace reloader::shim {

/// "SEGMENT:KEY:CHANNEL:RUN", in hex.
inline constexpr std::string_view kVariable = "RELOADER_TRACE";

enum class Kind : std::uint8_t {
  started,    ///< The shim is in the program at `path`.
  muted,      ///< That program is the user's own tool, and neither it nor its descendants will report.
  will_exec,  ///< The process is about to run `path`.
  exec_failed,
  spawned,    ///< The process has been made to run `path`, and may have said `started` already.
  read,       ///< A regular file was opened.
  looked_at,  ///< A regular file was found by stat.
  listed,
  missing,
  will_write,  ///< A call that changes the name is about to be made. One of the next four follows.
  opened,      ///< The file is now open for writing.
  wrote,
  renamed_to,  ///< As `wrote`, but a folder has brought its contents along.
  gave_up,
};

/// The fields of stat(2) that make a stamp. All zero if nothing is there.
struct FileState {
  std::int64_t modified_ns;
  std::int64_t changed_ns;
  std::uint64_t inode;
  std::uint64_t size;
  std::uint32_t mode;
};

/// Followed by an absolute path, which may hold "." and "..".
struct Report {
  FileState file;
  std::int64_t listed_ns;  ///< For a listing, its time, by the clock that files are stamped with.
  std::int32_t pid;
  std::uint16_t channel;
  std::uint16_t run;
  std::uint16_t path_length;
  Kind kind;
  std::uint8_t from_javascript;
  std::uint8_t is_import;        ///< A module is being resolved.
  std::uint8_t from_new_worker;  ///< From a fork that has not accepted a connection yet.
};

inline constexpr std::uint64_t kCell = 64;
inline constexpr std::uint64_t kLongestPath = 4096;
inline constexpr std::uint64_t kCapacity = std::uint64_t{32} << 20;

/// A seal, a report and its path, in whole cells.
constexpr std::uint64_t size_of_entry(std::uint64_t path_length) {
  return (sizeof(std::uint64_t) + sizeof(Report) + path_length + kCell - 1) / kCell * kCell;
}

/// Shared memory that any number of processes write and reloader reads. A writer never waits: it reserves
/// room by moving `head`, fills it, and then seals it with `key` plus its position. One that is killed
/// half-way leaves cells with no seal, which the reader steps over.
struct Ring {  // NOLINT(*.Padding): the bytes begin on a page.
  std::uint64_t key;
  std::atomic<std::uint64_t> head;
  std::atomic<std::uint64_t> tail;
  std::atomic<std::uint64_t> dropped;  ///< Reports for which there was no room.
  std::array<char, kLongestPath> project_root;
  /// An entry that starts near the end runs on past it.
  alignas(4096) std::array<char, kCapacity + size_of_entry(kLongestPath)> bytes;

  char* at(std::uint64_t position) { return bytes.data() + position % kCapacity; }
  std::atomic_ref<std::uint64_t> seal_at(std::uint64_t position) {
    return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(at(position)));
  }
};

}  // namespace reloader::shim
