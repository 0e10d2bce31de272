#pragma once

#include "supervisor/access/author.hpp"
#include "supervisor/changes/demand.hpp"
#include "supervisor/settings.hpp"

namespace reloader {

/// All that bears on what one changed file leads to.
struct ChangeFacts {
  enum class Kind {
    native_code,  ///< An executable or library of the child.
    compiled_source,
    other_code,
    swappable,  ///< A stylesheet or an image.
    data,
  };

  Kind kind = Kind::data;
  Author author = Author::person;
  const Rule* rule = nullptr;  ///< The first that matches.
  bool is_touch = false;
  bool is_module = false;
  bool is_in_tree = true;
  bool is_watched_anyway = true;  ///< It lies in a tree or is a declared module; else it is only an input.
  bool is_named = false;          ///< By `watch` or `env-file`.
  bool child_has_old_version = false;
  bool build_has_old_version = false;
  bool is_unused = false;          ///< Prose that nothing has opened, or a test that is built into nothing.
  bool needs_new_process = false;  ///< No signal can give a process a new environment or a new executable.
  bool was_during_build = false;

  // Of the service.
  bool has_build = false;
  bool build_is_seen = false;  ///< All that it reads is known.
  bool has_reload_signal = false;
  bool is_narrowed = false;
  bool is_prebuilt = false;  ///< The command is a native executable of the project.
  bool build_makes_modules = false;
};

struct Decision {
  enum class Outcome {
    act,
    nothing,
    own_write,
    product,         ///< The demand holds only if the build leaves the file with other bytes than before.
    unbuilt_source,  ///< It could only restart the same old executable.
  };
  Outcome outcome;
  Demand demand = {};
  bool operator==(const Decision&) const = default;
};

Decision decide(const ChangeFacts& facts);

}  // namespace reloader
