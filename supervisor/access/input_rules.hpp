#pragma once

#include <string>
#include <string_view>

#include "supervisor/shim/report.hpp"

namespace reloader {

/// What is known when a job has read, looked at or listed something, or has not found it.
struct Lookup {
  shim::Kind kind;
  std::string_view path;
  bool by_build = false;
  bool by_javascript = false;  ///< To any other program, a script for the browser is data.
  bool at_start = false;       ///< The child is not ready yet, and is at most ten seconds old.
  bool was_written = false;    ///< By this service's child or build.
  bool is_import = false;
};

/// Where a service lives.
struct Places {
  std::string project_root;
  std::string workspace;  ///< The top of its git work tree, or else the project root.
  std::string home;
  std::string temporary;
  bool has_no_tree = false;  ///< With --trace, so that all that is read in the project must count.
};

enum class Relevance {
  none,
  after_failure,  ///< It may be what the job has failed for want of.
  input,
};

/// Whether what was looked up is part of what the program is made of.
Relevance relevance_of(const Lookup& lookup, const Places& places);

/// Whether a new name in a folder that a running job has listed could have changed what it loaded.
bool matters_if_new(std::string_view folder, std::string_view name, bool by_javascript);

}  // namespace reloader
