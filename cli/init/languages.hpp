#pragma once

#include "cli/init/project_folder.hpp"

namespace reloader {

std::optional<Program> cmake_program(const ProjectFolder& project);
std::optional<Program> cargo_program(const ProjectFolder& project);
std::optional<Program> go_program(const ProjectFolder& project);
std::optional<Program> make_program(const ProjectFolder& project);
std::optional<Program> django_program(const ProjectFolder& project);
std::optional<Program> python_program(const ProjectFolder& project);
std::optional<Program> node_program(const ProjectFolder& project);

}  // namespace reloader
