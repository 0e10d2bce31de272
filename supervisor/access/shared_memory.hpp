#pragma once

#include <atomic>
#include <string>

#include "loop/base/fd.hpp"
#include "loop/base/time.hpp"

namespace reloader {

/// A zeroed System V segment for the shim. It leaves nothing behind, however reloader ends.
class SharedMemory : Immovable {
 public:
  /// Throws std::system_error. The first eight bytes get the key.
  explicit SharedMemory(std::size_t size);
  ~SharedMemory();

  void* get() const { return memory_; }
  /// A segment's number can be given out again.
  std::uint64_t key() const { return key_; }
  /// "SEGMENT:KEY", in hex.
  std::string address() const;

  /// Frees whole pages of a segment, for all who share it. They read as zero.
  static void give_back(void* pages, std::size_t size);
  /// Wakes every process that waits on this word.
  static void wake_all(std::atomic<std::uint32_t>& futex);

 private:
  int segment_;
  void* memory_;
  std::uint64_t key_;
};

}  // namespace reloader
