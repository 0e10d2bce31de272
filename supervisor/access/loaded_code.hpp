#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "supervisor/access/declared_inputs.hpp"
#include "supervisor/process/procfs.hpp"
#include "watcher/subscription.hpp"

namespace reloader {

/// A service's modules: the declared ones, and the executables and libraries that /proc shows in its
/// processes. That works for any child, and the dynamic loader's own opens pass the shim by.
class LoadedCode {
 public:
  LoadedCode(const ServiceSettings& settings, Subscription& subscription)
      : settings_(settings), subscription_(subscription) {}

  /// Starts over from the settings.
  void configure();
  /// What the last child loaded stays watched, but only counts again once the new one loads it, or fails.
  void on_spawn();
  /// Adds what one process has mapped.
  void note_mapped(const procfs::CodeFile& file);
  /// A child may have failed of a library before /proc could show that, or for want of a file that an
  /// argument names. Watches those; one that has changed since `spawned` is reported.
  void on_failure(const std::string& library_path, WallTime spawned);

  bool is_declared(const std::string& path) const { return declared_.contains(path); }
  bool is_loaded(const std::string& path) const { return loaded_.contains(path); }
  bool is_left_over(const std::string& path) const { return left_over_.contains(path); }

 private:
  /// False if it was known, or does not count.
  bool add_loaded(const std::string& path);
  void drop(const std::string& path);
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
