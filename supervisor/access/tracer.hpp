#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "loop/handles.hpp"
#include "supervisor/access/report_ring.hpp"
#include "supervisor/access/shim_files.hpp"
#include "supervisor/process/environment.hpp"
#include "watcher/fs/stamp.hpp"

namespace reloader {

/// One thing that a process has done, as the shim has reported it.
struct Access {
  shim::Kind kind;
  pid_t pid;
  std::uint16_t run;
  bool from_javascript;
  std::string path;  ///< Of a write, real; of a program that is about to run, as it was named.
  FileInfo file;
  bool from_new_worker = false;
  bool is_import = false;
  WallTime listed_at = {};
};

/// Hears from the shim what all children and builds do with files. Their reports wait in shared memory, and
/// are fetched on a timer and whenever something depends on them.
class Tracer : Immovable {
 public:
  /// The way in for one kind of job. Its handlers are called from drain().
  class Channel : Immovable {
   public:
    Channel(Tracer& tracer, std::function<void(const Access&)> on_access, Callback on_overflow);
    ~Channel() { tracer_.channels_.erase(number_); }

    /// Makes processes with this environment report here, as that run. False if they cannot.
    bool instrument(Environment& environment, std::uint16_t run, bool is_standby = false) const;

   private:
    friend class Tracer;

    Tracer& tracer_;
    std::uint16_t number_;
    std::function<void(const Access&)> on_access_;
    Callback on_overflow_;
  };

  Tracer(IOLoop& loop, const std::string& project_root);

  bool has_unread() const { return ring_ && ring_->has_unread(); }
  /// Handles the reports that have been made.
  void drain() { read(SIZE_MAX); }

 private:
  void read(std::size_t most);
  void read_again_in(Duration delay);
  void handle(const shim::Report& report, std::string_view path);
  const std::string& folder_for(std::string_view reported, bool real);

  std::optional<ReportRing> ring_;
  std::optional<Shims> shims_;
  std::map<std::uint16_t, const Channel*> channels_;
  std::uint16_t last_channel_ = 0;
  /// What the folders in one batch of reports stand for: as they were reached, and really.
  std::array<std::map<std::string, std::string, std::less<>>, 2> folders_;
  Duration delay_ = 0s;
  Timer timer_;
};

}  // namespace reloader
