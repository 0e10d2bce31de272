#pragma once

#include <termios.h>

#include <optional>
#include <string>

#include "loop/base/fd.hpp"

namespace reloader {

/// `read` is the master. It starts in the modes of `model`, if that is a terminal.
Pipe make_pseudo_terminal(int model);

bool are_same_modes(const termios& left, const termios& right);
termios modes_of(int terminal);

/// Takes out the carriage returns that a terminal in these modes has put before line feeds.
void undo_line_endings(std::string& output, const termios& modes);

}  // namespace reloader
