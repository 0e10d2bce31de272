#pragma once

#include <unistd.h>

#include <cstdint>

#include "supervisor/shim/names.hpp"
#include "supervisor/shim/system_call.hpp"

namespace reloader::shim {

/// The value of a variable of the environment, or null.
inline char* find_variable(std::string_view name) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (begins_with(*entry, name) && (*entry)[name.size()] == '=') return *entry + name.size() + 1;
  }
  return nullptr;
}

/// Takes one field from a list such as "1f:a0".
inline std::uint64_t take_number(const char*& text) {
  std::uint64_t number = 0;
  for (; *text != '\0' && *text != ':'; ++text)
    number = number * 16 + (*text <= '9' ? *text - '0' : *text - 'a' + 10);
  if (*text == ':') ++text;
  return number;
}

/// Takes a segment's number and key from `text`. Null if that segment is gone.
template <typename Shared>
Shared* attach(const char*& text) {
  const long address = system_call(SYS_shmat, take_number(text), nullptr, 0);
  if (address < 0) return nullptr;
  auto* const shared = reinterpret_cast<Shared*>(address);  // NOLINT(performance-no-int-to-ptr)
  if (shared->key == take_number(text)) return shared;
  system_call(SYS_shmdt, address);
  return nullptr;
}

}  // namespace reloader::shim
