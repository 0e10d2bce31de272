#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reloader {

/// The name of the package manager, if this command line is one that installs or removes packages.
std::optional<std::string> installer_in(const std::vector<std::string_view>& words);

struct Installer {
  pid_t pid;
  std::string name;
};

/// A running installer that may be what has changed `path`, a manifest or a file of a dependency. One that
/// reloader has started itself does not count: nothing could wait for that.
std::optional<Installer> find_installer(std::string_view path, const std::string& workspace);

}  // namespace reloader
