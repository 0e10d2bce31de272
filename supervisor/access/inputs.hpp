#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "supervisor/access/input_rules.hpp"
#include "supervisor/access/tracer.hpp"
#include "supervisor/settings.hpp"
#include "watcher/subscription.hpp"

namespace reloader {

enum class JobKind : std::uint8_t { child, build };

/// The files that a service's child and build have been seen to use, wherever they lie. It has them watched,
/// and knows which version of each a job has got.
class Inputs : Immovable {
 public:
  struct Circumstances {
    JobKind job;
    bool at_start;
    bool was_written;
    std::string program;
  };
  /// What a job has to do with a changed file.
  enum class Use {
    none,
    earlier,  ///< Only an earlier run has read it.
    old_version,
    latest_version,
  };

  Inputs(const ServiceSettings& settings, Subscription& subscription)
      : settings_(settings), subscription_(subscription) {}

  /// Takes in new settings.
  void configure();
  void begin_run(JobKind job);
  void backdate(JobKind job, WallTime began) { runs_.at(index(job)).began = began; }
  void note(const Access& access, const Circumstances& circumstances);
  /// Adds a file that the build is known to read by other means than the shim's.
  void add_for_build(const std::string& path, const std::string& program);
  /// From now until its next run, all that the job has looked for in vain is waited for.
  void on_failure(JobKind job);

  Use use_by(JobKind job, const Change& change) const;
  bool has(const Change& change) const { return find(change) != nullptr; }
  /// Whether any job has ever looked at this file of prose; or, if it is new or gone, at its folder.
  bool has_looked_at_prose(const Change& change) const;
  /// Such as "read by node, pid 412, at start".
  std::optional<std::string> reason_for(const std::string& path) const;
  /// Of the user's own code that the child has read, the file that was saved last.
  std::optional<std::string> latest_source() const;
  const Places& places() const { return places_; }

 private:
  struct Reading {
    std::uint32_t run = 0;  ///< 0 for never.
    Stamp stamp;
  };
  struct Input {
    std::array<Reading, 2> by;
    std::string program;
    pid_t pid = 0;
    bool at_start = false;
  };
  struct Listed {
    WallTime seen;  ///< The folder's ctime.
    WallTime at;
    bool by_javascript = false;
    bool always = false;  ///< Else only while a job has failed.
  };
  struct Run {
    std::uint32_t number = 0;
    WallTime began;
    bool has_failed = false;
    std::vector<std::pair<std::string, std::optional<Listed>>> in_vain;  ///< Missing, or listed.
  };

  static std::size_t index(JobKind job) { return static_cast<std::size_t>(job); }
  const Input* find(const Change& change) const;
  bool is_ignored(std::string_view path) const;
  void add_file(const Access& access, const Circumstances& circumstances);
  void add_missing(const std::string& path, const Run& run);
  void add_listed(const std::string& folder, const Listed& listed);
  void report_if_changed_in(const Run& run, const std::string& path, Change::What what);

  const ServiceSettings& settings_;
  Subscription& subscription_;
  Places places_;
  IgnoreList ignore_;
  bool adds_inputs_ = true;
  std::array<Run, 2> runs_;
  std::unordered_map<std::string, Input> files_;
  std::map<std::string, Listed> listed_;
  std::unordered_set<std::string> prose_and_folders_;  ///< By real path.
  std::string last_dependency_folder_;
};

}  // namespace reloader
