#include "cli/commands/failure.hpp"

#include "loop/base/errors.hpp"
#include "supervisor/instance/project_lock.hpp"

namespace reloader {

int exit_code_for(const std::exception& error) {
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return 2;
  return dynamic_cast<const AlreadyRunning*>(&error) != nullptr ? 3 : 1;
}

}  // namespace reloader
