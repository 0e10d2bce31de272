#pragma once

#include <memory_resource>

namespace reloader {

/// Memory that a forked process does not get. A keeper is forked just before a large tree's stamps are
/// written; with those in the ordinary heap, it would be left holding a second copy of all of it.
std::pmr::memory_resource* unforked_memory();

/// Allocates from there, and takes no room in a container.
template <typename Item>
struct Unforked {
  using value_type = Item;
  static Item* allocate(std::size_t count) {
    return std::pmr::polymorphic_allocator<Item>(unforked_memory()).allocate(count);
  }
  static void deallocate(Item* items, std::size_t count) {
    std::pmr::polymorphic_allocator<Item>(unforked_memory()).deallocate(items, count);
  }
  bool operator==(const Unforked&) const = default;
};

}  // namespace reloader
