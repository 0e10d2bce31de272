#include "supervisor/access/report_ring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace reloader {
namespace {

/// Pages are given back in pieces of this size, and that far behind the reader, where a slow writer may still
/// be.
constexpr std::uint64_t kPiece = std::uint64_t{256} << 10;
constexpr std::size_t kMostUnsealed = 1024;

}  // namespace

ReportRing::ReportRing(const std::string& project_root) {
  project_root.copy(ring_->project_root.data(), ring_->project_root.size() - 1);
}

ReportRing::~ReportRing() {
  ring_->tail = ring_->head - shim::kCapacity;  // Full, so that a daemon that outlives us writes no more.
}

std::string ReportRing::address(std::uint16_t channel, std::uint16_t run) const {
  return fmt::format("{}:{:x}:{:x}", memory_.address(), channel, run);
}

bool ReportRing::has_unread() const {
  return ring_->head != read_ ||
         std::ranges::any_of(unsealed_, [this](std::uint64_t position) { return is_sealed(position); });
}

void ReportRing::read(const Handler& handle, std::size_t most) {
  // The end is fixed first. A writer has sealed its last report before it begins the next, so they stay in
  // order.
  const std::uint64_t end = std::min(ring_->head.load(), read_ + shim::kCapacity);
  std::erase_if(unsealed_, [&](std::uint64_t position) {
    return position < given_back_ || read_entry(position, handle) > 0;
  });
  while (read_ < end && most > 0) {
    const std::uint64_t size = read_entry(read_, handle);
    if (size == 0) unsealed_.push_back(read_);
    read_ += std::max(size, shim::kCell);
    --most;
  }
  if (unsealed_.size() > kMostUnsealed) unsealed_.erase(unsealed_.begin(), unsealed_.end() - kMostUnsealed);
  give_back_pages();
}

bool ReportRing::has_overflowed() {
  const std::uint64_t dropped = ring_->dropped;
  return std::exchange(dropped_, dropped) != dropped;
}

bool ReportRing::is_sealed(std::uint64_t position) const {
  return ring_->seal_at(position).load(std::memory_order_acquire) == memory_.key() + position;
}

std::uint64_t ReportRing::read_entry(std::uint64_t position, const Handler& handle) {
  if (!is_sealed(position)) return 0;
  shim::Report report{};
  const char* body = ring_->at(position) + sizeof position;
  std::memcpy(&report, body, sizeof report);
  if (report.path_length > shim::kLongestPath) return 0;
  handle(report, std::string(body + sizeof report, report.path_length).c_str());
  return shim::size_of_entry(report.path_length);
}

void ReportRing::give_back_pages() {
  for (; given_back_ + 2 * kPiece <= read_; given_back_ += kPiece) {
    SharedMemory::give_back(ring_->at(given_back_), kPiece);
    ring_->tail = given_back_ + kPiece;
  }
}

}  // namespace reloader
