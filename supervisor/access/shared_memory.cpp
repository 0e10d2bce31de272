#include "supervisor/access/shared_memory.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "loop/base/text.hpp"

namespace reloader {

SharedMemory::SharedMemory(std::size_t size)
    : segment_(
          checked(::shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600), "cannot get shared memory")),
      memory_(::shmat(segment_, nullptr, 0)),
      key_(std::stoull(random_token(), nullptr, 16)) {
  ::shmctl(segment_, IPC_RMID, nullptr);  // Linux lets others attach until the last has left.
  if (reinterpret_cast<std::intptr_t>(memory_) == -1) throw_errno("cannot get shared memory");
  ::madvise(memory_, size, MADV_DONTFORK);
  *static_cast<std::uint64_t*>(memory_) = key_;
}

SharedMemory::~SharedMemory() {
  ::shmdt(memory_);
}

void SharedMemory::give_back(void* pages, std::size_t size) {
  ::madvise(pages, size, MADV_REMOVE);
}

void SharedMemory::wake_all(std::atomic<std::uint32_t>& futex) {
  ::syscall(SYS_futex, &futex, FUTEX_WAKE, INT_MAX);
}

std::string SharedMemory::address() const {
  return fmt::format("{:x}:{:x}", segment_, key_);
}

}  // namespace reloader
