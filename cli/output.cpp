#include "cli/output.hpp"

#include <unistd.h>

#include "loop/base/fd.hpp"
#include "loop/base/text.hpp"
#include "supervisor/terminal/escapes.hpp"

namespace reloader {

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw_errno("cannot write the output");
}

void show_output(std::string_view output) {
  write_all(STDERR_FILENO, ::isatty(STDERR_FILENO) != 0 ? std::string(output) : plain_text(output));
}

void complain(std::string_view text) {
  write_all(STDERR_FILENO, "reloader: " + printable(text) + '\n');
}

}  // namespace reloader
