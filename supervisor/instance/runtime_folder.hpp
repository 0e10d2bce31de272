#pragma once

#include <string>
#include <vector>

#include "loop/base/fd.hpp"

namespace reloader {

/// The user's private folder for locks and control sockets, outside any project.
class RuntimeFolder {
 public:
  /// Makes it if need be. Throws if it is someone else's, or open to others.
  RuntimeFolder();

  /// What the names of a project's files start with.
  static std::string prefix_for(const std::string& project_root);

  Fd open_lock(const std::string& name) const;
  /// A listening socket that replaces any older one of that name.
  Fd listen(const std::string& name) const;
  /// A blocking connection to each live socket of a project. Dead ones are removed.
  std::vector<Fd> connect_to_all(const std::string& project_root) const;
  /// A symlink in here that leads to `target`. It stays, for programs that outlive reloader.
  std::string link_to(const std::string& target) const;
  /// Replaces a file, and returns its path. Whoever has the old one open keeps that.
  std::string write(const std::string& name, std::string_view content) const;
  void remove(const std::string& name) const;

 private:
  std::string path_;
  Fd folder_;
};

}  // namespace reloader
