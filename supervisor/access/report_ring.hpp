#pragma once

#include <functional>
#include <string>
#include <vector>

#include "loop/base/fd.hpp"
#include "loop/base/time.hpp"
#include "supervisor/access/shared_memory.hpp"
#include "supervisor/shim/report.hpp"

namespace reloader {

/// Reloader's end of the shim's shared memory. Any child can
/// scribble in it, so nothing that it holds is trusted to be in range.
class ReportRing : Immovable {
 public:
  using Handler = std::function<void(const shim::Report&, std::string_view path)>;

  /// Throws std::system_error.
  explicit ReportRing(const std::string& project_root);
  ~ReportRing();

  /// The value of the shim's variable.
  std::string address(std::uint16_t channel, std::uint16_t run) const;
  bool has_unread() const;
  /// Hands over the reports that were made before this call, but no more than `most`.
  void read(const Handler& handle, std::size_t most);
  /// Whether any have been dropped since the last call.
  bool has_overflowed();

  shim::Ring& memory() { return *ring_; }

 private:
  bool is_sealed(std::uint64_t position) const;
  /// The size of the entry; 0 if none is sealed there.
  std::uint64_t read_entry(std::uint64_t position, const Handler& handle);
  void give_back_pages();

  SharedMemory memory_{sizeof(shim::Ring)};
  shim::Ring* ring_ = static_cast<shim::Ring*>(memory_.get());
  std::uint64_t read_ = 0;
  std::uint64_t given_back_ = 0;
  std::uint64_t dropped_ = 0;
  std::vector<std::uint64_t> unsealed_;  ///< Cells that were stepped over. Their writer may only be slow.
};

}  // namespace reloader
