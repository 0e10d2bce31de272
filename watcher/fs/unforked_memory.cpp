#include "watcher/fs/unforked_memory.hpp"

#include <sys/mman.h>

#include <new>

namespace reloader {
namespace {

class UnforkedPages final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t size, std::size_t /*alignment*/) override {
    void* pages = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
    ::madvise(pages, size, MADV_DONTFORK);
    return pages;
  }
  void do_deallocate(void* pages, std::size_t size, std::size_t /*alignment*/) override {
    ::munmap(pages, size);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace

std::pmr::memory_resource* unforked_memory() {
  struct Pool {
    UnforkedPages pages;
    std::pmr::synchronized_pool_resource blocks{&pages};
  };
  static auto* const pool = new Pool;  // Never destroyed: the process-wide loop may outlive any static.
  return &pool->blocks;
}

}  // namespace reloader
