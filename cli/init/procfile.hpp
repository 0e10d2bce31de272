#pragma once

#include "cli/init/project_folder.hpp"

namespace reloader {

/// One service for each line of the Procfile, if there is one.
std::optional<Guess> guess_from_procfile(const ProjectFolder& project);

}  // namespace reloader
