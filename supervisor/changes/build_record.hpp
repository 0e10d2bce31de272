#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "supervisor/access/outputs.hpp"
#include "supervisor/changes/demand.hpp"

namespace reloader {

/// When a service's last build ran, what it wrote, and whether a file was saved under it.
class BuildRecord {
 public:
  BuildRecord(Watcher& watcher, Outputs& outputs, Writer build, const std::string& project_root)
      : watcher_(watcher), outputs_(outputs), build_(build), project_root_(project_root) {}

  void begin();
  void end() { ended_ = WallClock::now(); }
  bool is_running() const { return ended_ == WallTime::max(); }

  /// Whether a change was made while the build ran. It may be reported only afterwards.
  bool was_during(const Change& change) const;
  /// For such a change that is someone else's save.
  void note_save(const Change& change);

  void add_product(const Change& change, const Demand& demand);
  /// What is demanded by those that have ended up with other bytes than before.
  Demand take_products();

 private:
  struct Product {
    std::uint64_t old_hash;
    std::uint64_t hash;
    Demand demand;
  };

  void outdate_products(WallTime saved);

  Watcher& watcher_;
  Outputs& outputs_;
  Writer build_;
  const std::string& project_root_;
  WallTime started_;
  WallTime ended_;
  std::optional<WallTime> first_save_;
  std::set<std::string> saved_;
  std::map<std::string, Product> products_;
};

}  // namespace reloader
