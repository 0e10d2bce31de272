#pragma once

#include <memory_resource>

namespace reloader {

/// Memory that a forked process does not get. A keeper is forked just before a large tree's stamps are
/// written; with those in the ordinary heap, it would be left holding a second copy of all of it.
std::pmr::memory_resource* unforked_memory();

}  // namespace reloader
