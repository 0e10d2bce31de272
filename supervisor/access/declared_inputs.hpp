#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "supervisor/settings.hpp"
#include "watcher/watcher.hpp"

namespace reloader {

/// A file that the child is made of.
struct Module {
  std::string path;
  Target::Role role;
  std::string_view reason;
};

/// The modules that can be told from the settings: the executable, file arguments and env files.
std::vector<Module> declared_modules(const ServiceSettings& settings);

/// Where the command's program is, or is expected.
std::optional<std::string> executable_of(const ChildSettings& child);

/// Whether the command is a native executable inside the project, which a change of its sources cannot reach.
bool runs_prebuilt_executable(const ServiceSettings& settings);

/// Keeps a subscription's modules in step with what the child turns out to load.
class Modules {
 public:
  Modules(const ServiceSettings& settings, Subscription& subscription)
      : settings_(settings), subscription_(subscription) {}

  /// Starts over from the settings.
  void reset();
  /// What the last child loaded stays watched, but only counts again once the new one loads it, or fails.
  void on_spawn();
  /// A child may have failed of a library before /proc could show that, or for want of a file that an
  /// argument names. Watches those, and returns the ones that are new.
  std::vector<std::string> on_failure(const std::string& library_path);
  /// The child has loaded `path`. False if that was known, or does not count.
  bool add_loaded(const std::string& path, Target::Role role);

  struct Findings {
    std::vector<std::string> replaced;  ///< Since they were loaded.
    std::set<std::string> current;      ///< Running executables, which cannot have been written since.
    std::optional<std::string> opaque;  ///< An executable that the shim cannot see into.
  };
  /// Adds the executables and libraries of these processes.
  Findings discover(const std::vector<pid_t>& processes);

  bool is_left_over(const std::string& path) const { return left_over_.contains(path); }
  void drop(const std::string& path);

 private:
  void declare();

  const ServiceSettings& settings_;
  Subscription& subscription_;
  IgnoreList ignore_;
  std::optional<std::string> executable_real_;
  std::set<std::string> declared_;
  std::set<std::string> loaded_;
  std::set<std::string> left_over_;
};

}  // namespace reloader
