#pragma once

#include <string_view>

#include "watcher/fs/listing.hpp"
#include "watcher/rules/ignore_list.hpp"

namespace reloader {

/// The built-in rule that ignores a name, if any. Its origin says what kind of thing it is.
const IgnoreList::Rule* match_builtin(const Candidate& candidate);

/// Whether a file is named like something a running program writes: a log, a pid file or a database.
bool looks_like_runtime_output(std::string_view path);

bool is_marker_name(std::string_view name);

/// The file that marks a folder as generated, such as "pyvenv.cfg", or as another work tree; empty if there
/// is none.
std::string_view find_marker(const std::string& folder, const Listing& listing);

}  // namespace reloader
