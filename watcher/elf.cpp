#include "watcher/elf.hpp"

#include <link.h>

#include <cstring>

#include "loop/fd.hpp"
#include "loop/text.hpp"
#include "watcher/path.hpp"

namespace reloader {

Binary classify_binary(const std::string& path) {
  using namespace std::string_view_literals;
  // Program headers and notes lie in the first page.
  const std::string page = is_file(path) ? read_file(path, 4096).value_or("") : "";
  ElfW(Ehdr) header{};
  if (!page.starts_with(ELFMAG) || page.size() < sizeof header) return Binary::none;
  if (contains(page, "\4\0\0\0Go\0\0"sv)) return Binary::opaque;  // The type and name of Go's build-id note.

  std::memcpy(&header, page.data(), sizeof header);
  ElfW(Phdr) segment{};
  for (std::size_t at = header.e_phoff, left = header.e_phnum; left > 0 && at <= page.size() - sizeof segment;
       --left, at += sizeof segment) {
    std::memcpy(&segment, page.data() + at, sizeof segment);
    if (segment.p_type == PT_INTERP) return Binary::dynamic;
  }
  return Binary::opaque;
}

}  // namespace reloader
