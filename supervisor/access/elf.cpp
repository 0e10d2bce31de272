#include "supervisor/access/elf.hpp"

#include <link.h>

#include <cstring>
#include <optional>

#include "loop/base/fd.hpp"
#include "loop/base/path.hpp"
#include "loop/base/subprocess.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

/// Where the program headers and notes lie. Empty for anything but an ELF file.
std::string first_page_of(const std::string& path) {
  const std::string page = is_file(path) ? read_file(path, 4096).value_or("") : "";
  return page.starts_with(ELFMAG) && page.size() >= sizeof(ElfW(Ehdr)) ? page : "";
}

/// The segment that names the dynamic loader.
std::optional<ElfW(Phdr)> find_loader(const std::string& page) {
  if (page.empty()) return std::nullopt;
  ElfW(Ehdr) header{};
  std::memcpy(&header, page.data(), sizeof header);
  ElfW(Phdr) segment{};
  for (std::size_t at = header.e_phoff, left = header.e_phnum; left > 0 && at <= page.size() - sizeof segment;
       --left, at += sizeof segment) {
    std::memcpy(&segment, page.data() + at, sizeof segment);
    if (segment.p_type == PT_INTERP) return segment;
  }
  return std::nullopt;
}

}  // namespace

Binary classify_binary(const std::string& path) {
  using namespace std::string_view_literals;
  const std::string page = first_page_of(path);
  if (page.empty()) return Binary::none;
  const bool is_go = contains(page, "\4\0\0\0Go\0\0"sv);  // The type and name of Go's build-id note.
  return find_loader(page) && !is_go ? Binary::dynamic : Binary::opaque;
}

std::vector<std::string> libraries_sought_by(const std::string& executable, const std::string& folder,
                                             const std::string& library_path) {
  const std::string page = first_page_of(executable);
  const auto segment = find_loader(page);
  if (!segment || segment->p_offset >= page.size()) return {};
  const std::string loader = page.c_str() + segment->p_offset;
  // See ld.so(8). With --list it maps the libraries, but runs none of their code.
  const std::string trace = output_of({"env", "-i", "-C", folder, "LD_DEBUG=libs",
                                       "LD_LIBRARY_PATH=" + library_path, loader, "--list", executable},
                                      Streams::output_and_errors)
                                .value_or("");
  constexpr std::string_view label = "trying file=";
  std::vector<std::string> paths;
  for (const std::string_view line : lines_of(trace)) {
    if (const std::size_t at = line.find(label); at != std::string_view::npos)
      paths.push_back(absolute_path(line.substr(at + label.size()), folder));
  }
  return paths;
}

}  // namespace reloader
