#include "supervisor/shim/next_symbol.hpp"

#include <elf.h>
#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace reloader::shim {

// The linker defines these.
extern "C" [[gnu::visibility("hidden")]] Wrapped __start_wrapped[];  // NOLINT(modernize-avoid-c-arrays)
extern "C" [[gnu::visibility("hidden")]] Wrapped __stop_wrapped[];   // NOLINT(modernize-avoid-c-arrays)

namespace {

/// The dynamic symbols of one loaded library, as the ELF gABI and GNU's hash section lay them out.
class Symbols {
 public:
  Symbols(ElfW(Addr) base, const ElfW(Dyn) * entry) : base_(base) {
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_SYMTAB) table_ = at<ElfW(Sym)>(entry->d_un.d_ptr);
      if (entry->d_tag == DT_STRTAB) names_ = at<char>(entry->d_un.d_ptr);
      if (entry->d_tag == DT_VERSYM) versions_ = at<std::uint16_t>(entry->d_un.d_ptr);
      if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = at<std::uint32_t>(entry->d_un.d_ptr);
      if (entry->d_tag == DT_HASH) old_hash_ = at<std::uint32_t>(entry->d_un.d_ptr);
    }
  }

  /// The default version of a function; or else an old one, as glibc keeps of __xstat.
  void* find(std::string_view name) const {
    const auto [first, end] = candidates_for(name);
    ElfW(Addr) found = 0;
    for (std::uint32_t index = first; index < end; ++index) {
      const ElfW(Sym)& symbol = table_[index];
      if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
          names_ + symbol.st_name != name)
        continue;
      const bool is_default = versions_ == nullptr || (versions_[index] & 0x8000) == 0;
      if (is_default || found == 0) found = base_ + symbol.st_value;
    }
    return reinterpret_cast<void*>(found);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  /// glibc has added the base to these addresses, and musl has not.
  template <typename Item>
  const Item* at(ElfW(Addr) address) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const Item*>(address < base_ ? base_ + address : address);
  }

  std::pair<std::uint32_t, std::uint32_t> candidates_for(std::string_view name) const {
    if (gnu_hash_ == nullptr) return {0, old_hash_ != nullptr ? old_hash_[1] : 0};
    std::uint32_t hash = 5381;
    for (const char c : name) hash = hash * 33 + static_cast<unsigned char>(c);
    const std::uint32_t bucket_count = gnu_hash_[0];
    const std::uint32_t* buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / sizeof hash);
    const std::uint32_t first = bucket_count > 0 ? buckets[hash % bucket_count] : 0;
    if (first == 0) return {0, 0};
    std::uint32_t last = first;
    while ((buckets[bucket_count + last - gnu_hash_[1]] & 1) == 0) ++last;
    return {first, last + 1};
  }

  ElfW(Addr) base_;
  const ElfW(Sym) * table_ = nullptr;
  const char* names_ = nullptr;
  const std::uint16_t* versions_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const std::uint32_t* old_hash_ = nullptr;
};

int search_library(dl_phdr_info* library, std::size_t /*size*/, void* is_past_shim) {
  bool& is_past = *static_cast<bool*>(is_past_shim);
  for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* dynamic = reinterpret_cast<const ElfW(Dyn)*>(library->dlpi_addr + segment.p_vaddr);
    if (!is_past) {
      is_past = dynamic == _DYNAMIC;
      continue;
    }
    const Symbols symbols(library->dlpi_addr, dynamic);
    for (Wrapped& wrapped : std::span(__start_wrapped, __stop_wrapped)) {
      if (wrapped.next == nullptr) wrapped.next = symbols.find(wrapped.name);
    }
  }
  return 0;
}

}  // namespace

void find_next_symbols() {
  bool is_past_shim = false;
  ::dl_iterate_phdr(search_library, &is_past_shim);
}

}  // namespace reloader::shim
