#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "watcher/fs/listing.hpp"

namespace reloader {

// The shim cannot see into Go, so what a Go build reads beyond the tree is worked out from its files.

/// The folders that the `replace` and `use` lines of a go.mod or go.work name, as they are written.
std::vector<std::string> local_modules_in(std::string_view text);

struct GoProject {
  std::vector<std::string> manifests;  ///< The go.mod and go.work that apply.
  std::vector<std::string> modules;    ///< The folders that they bring in.
};

/// Empty unless `folder` lies in a Go module or workspace.
GoProject find_go_project(const std::string& folder);

/// The Go files below `folder`, whether or not git ignores them. It gives up on a very large tree.
std::vector<std::string> go_sources_below(const std::string& folder);

/// Knows the files that `//go:embed` lines take in.
class GoEmbeds {
 public:
  std::vector<std::string> of(const std::string& source);

 private:
  std::map<std::string, std::pair<Stamp, std::vector<std::string>>> patterns_;
};

}  // namespace reloader
