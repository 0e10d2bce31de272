#include "supervisor/changes/build_record.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "loop/base/path.hpp"

namespace reloader {

void BuildRecord::begin() {
  if (const auto saved = std::exchange(first_save_, std::nullopt)) outdate_products(*saved);
  saved_.clear();
  started_ = WallClock::now();
  ended_ = WallTime::max();
}

bool BuildRecord::was_during(const Change& change) const {
  if (change.what == Change::What::removed) return is_running();
  const WallTime changed = inspect(change.real).changed;
  return changed >= started_ - kClockGrain && changed <= ended_;
}

void BuildRecord::note_save(const Change& change) {
  if (change.what == Change::What::removed) return;
  const WallTime saved = inspect(change.real).changed;
  first_save_ = std::min(first_save_.value_or(saved), saved);
  saved_.insert(change.real);
}

void BuildRecord::add_product(const Change& change, const Demand& demand) {
  // A build may write a file several times, as when it strips it. Only the last counts.
  products_.try_emplace(change.path, Product{change.old_hash, 0, demand}).first->second.hash = change.hash;
}

Demand BuildRecord::take_products() {
  Demand demand;
  for (const auto& [path, product] : std::exchange(products_, {})) {
    if (product.hash == 0 || product.hash != product.old_hash) demand.add(product.demand);
  }
  return demand;
}

/// A source that was saved while it was being compiled is older than the object made from its old text, so
/// make would skip it. Editors take offence if a source's time moves, so it is the products that are made
/// older. No time outside the project is ours to alter.
void BuildRecord::outdate_products(WallTime saved) {
  const auto set_time = [this](const std::string& real, timespec time) {
    const std::array<timespec, 2> times{timespec{0, UTIME_OMIT}, time};
    ::utimensat(AT_FDCWD, real.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
    outputs_.claim(real, build_);
  };
  bool is_any_out_of_reach = false;
  for (const std::string& product : outputs_.written_since(started_, build_)) {
    // A formatter makes a product of the saved source itself.
    if (saved_.contains(product) || inspect(product).modified < saved) continue;
    if (is_within(product, project_root_)) {
      set_time(product, to_timespec((saved - 1us).time_since_epoch()));
    } else if (product.ends_with(".o")) {
      ::unlink(product.c_str());
    } else {
      is_any_out_of_reach = is_any_out_of_reach || watcher_.is_watched(product);
    }
  }
  for (const std::string& source : saved_) {
    if (is_any_out_of_reach && is_within(source, project_root_))
      set_time(source, to_timespec(WallClock::now().time_since_epoch()));
  }
}

}  // namespace reloader
