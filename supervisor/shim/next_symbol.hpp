#pragma once

namespace reloader::shim {

/// A function that the shim stands in for. All of them lie side by side, in a section of their own.
struct Wrapped {
  const char* name;
  void* next;  ///< Null if the program's libc has none.
};

/// Finds each one in the libraries that come after the shim. dlsym would do that, but it allocates, and
/// before glibc 2.34 it lies in a library that the program may not have.
void find_next_symbols();

}  // namespace reloader::shim
