#include "watcher/tree/forest.hpp"

namespace reloader {

Forest::Forest(WatchedPaths& paths, Walk& walk, const WatchSpec& spec) : paths_(paths), walk_(walk) {
  audience_.selection.emplace(spec);
  audience_.armed = false;
  for (const std::string& root : audience_.selection->roots())
    roots_.emplace_back(paths_, audience_, root, WatchedPath::Role::root);
  load_rules();
}

Forest::~Forest() {
  roots_.clear();
  walk_.forget(audience_);
}

std::vector<std::string> Forest::files() const {
  std::vector<std::string> files = walk_.files_of(audience_);
  for (const WatchedPath& root : roots_) {
    if (root.resolution().kind == FileKind::file) files.push_back(root.path());
  }
  return files;
}

void Forest::update_rules() {
  if (rule_audience_.inbox.empty()) return;
  load_rules();
  rule_audience_.inbox.clear();  // Not before: if that has thrown, it is tried again.
}

void Forest::load_rules() {
  const auto watch = [this](const std::string& source) {
    rule_files_.try_emplace(source, paths_, rule_audience_, source, WatchedPath::Role::data);
  };
  for (WatchedPath& root : roots_) {
    if (root.resolution().kind != FileKind::file)
      root.inherit(0, audience_.selection->rules_above(root.path(), watch));
  }
}

}  // namespace reloader
