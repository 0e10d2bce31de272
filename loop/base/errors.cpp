#include "loop/base/errors.hpp"

#include <cerrno>
#include <system_error>

namespace reloader {

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

int checked(int result, const char* what) {
  if (result < 0) throw_errno(what);
  return result;
}

std::string describe_errno(int error) {
  return std::generic_category().message(error);
}

}  // namespace reloader
