#pragma once

#include <sys/types.h>

#include "supervisor/shim/at.hpp"
#include "supervisor/shim/report.hpp"

namespace reloader::shim {

// These run inside other people's programs, at any moment: in signal handlers, and between vfork and exec.
// So they allocate nothing, lock nothing, keep no descriptor open and leave errno alone.

/// Finds the real functions and joins the ring, unless that is done.
void start_up();

/// Reports the outcome of a call that opens or stats without writing. `fd` is what it has opened, if
/// anything.
void report_lookup(At where, bool succeeded, int fd = -1);
/// For a call that has found something without following a link at its end.
void report_if_import(At where);
/// Reports what is there now, by `fd` if that is given.
void report_write(Kind kind, At where, int fd = -1);
/// This process, and what it forks from now on, is serving.
void note_accept();
/// `pid` is 0 for this process.
void report_exec(Kind kind, const char* path, pid_t pid = 0);

}  // namespace reloader::shim
