#include "supervisor/changes/build_record.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "supervisor/changes/change_policy.hpp"
#include "watcher/rules/builtin_rules.hpp"

namespace reloader {
namespace {

/// A file's times can lag the clock by this much.
constexpr Duration kClockGrain = 10ms;

}  // namespace

void BuildRecord::begin() {
  // A source that was saved while it was being compiled is older than the object made from its old text,
  // so make would skip it.
  if (const auto saved = std::exchange(saved_meanwhile_, std::nullopt))
    authorship_.backdate_build_products(started_, *saved);
  running_ = true;
  started_ = WallClock::now();
  ended_ = WallTime::max();
}

bool BuildRecord::note_if_saved_meanwhile(const Change& change) {
  if (change.what == Change::What::removed) return running_;
  const WallTime saved = inspect(change.real).changed;
  if (saved < started_ - kClockGrain || saved > ended_) return false;
  saved_meanwhile_ = std::min(saved_meanwhile_.value_or(saved), saved);
  return true;
}

void BuildRecord::add_product(const Change& change) {
  makes_modules_ = makes_modules_ || is_native_code(change);
  // Compiled sources can also reach the child through a file that they generate.
  const bool may_be_read =
      products_decide && !is_compiled_source(change.path) && extension_of(change.path) != "d";
  if (!change.is_module && !may_be_read) return;
  // A build may write a file several times, as when it strips it. Only the last counts.
  products_.try_emplace(change.path, change).first->second.hash = change.hash;
}

std::vector<Change> BuildRecord::take_products() {
  std::vector<Change> changed;
  for (const auto& [path, net] : std::exchange(products_, {})) {
    if (net.hash == 0 || net.hash != net.old_hash) changed.push_back(net);
  }
  return changed;
}

}  // namespace reloader
