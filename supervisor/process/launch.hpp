#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "supervisor/process/environment.hpp"

namespace reloader {

/// All that it takes to start a program.
struct Launch {
  std::string path;
  std::vector<std::string> argv;
  Environment environment;
  std::string folder;
  std::array<int, 3> standard_streams{0, 1, 2};
  /// Passed from descriptor 3 on, as sd_listen_fds(3) describes.
  std::vector<int> sockets;
};

struct LaunchResult {
  enum class Stage { running, fork, chdir, exec };
  Stage stage = Stage::running;  ///< Else the step that failed.
  int error = 0;
  pid_t pid = 0;
};

/// Starts the program with clean signal handling, and returns once it runs or has failed to.
/// The caller must have all signals blocked.
LaunchResult launch(const Launch& what);

/// Lets this process open as many descriptors as it may. Programs are launched with the old limit.
void raise_descriptor_limit();

}  // namespace reloader
