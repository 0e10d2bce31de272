#pragma once

#include <list>
#include <map>
#include <string>

#include "watcher/tree/walk.hpp"

namespace reloader {

/// The trees of one WatchSpec: their roots, and the files outside them that their git rules come from.
class Forest : Immovable {
 public:
  Forest(WatchedPaths& paths, Walk& walk, const WatchSpec& spec);
  ~Forest();

  Audience& audience() { return audience_; }
  const WatchSpec& spec() const { return audience_.selection->spec(); }
  /// Every file in them, unsorted.
  std::vector<std::string> files() const;
  /// Reads the rules again if one of their files has changed.
  void update_rules();

 private:
  void load_rules();

  WatchedPaths& paths_;
  Walk& walk_;
  Audience audience_;
  Audience rule_audience_;
  std::list<WatchedPath> roots_;
  std::map<std::string, WatchedPath> rule_files_;
};

}  // namespace reloader
