#include "supervisor/process/environment.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "loop/base/fd.hpp"
#include "loop/base/path.hpp"

namespace reloader {
namespace {

constexpr std::size_t kLargestSettingsFile = std::size_t{1} << 20;
}  // namespace

std::string read_settings_file(const std::string& path) {
  if (exists(path) && !is_file(path) && path != "/dev/null")
    throw UsageError(path + " is not a regular file");
  const auto text = read_file(path, kLargestSettingsFile + 1);
  if (!text) throw UsageError(fmt::format("cannot read {}: {}", path, describe_errno(errno)));
  if (text->size() > kLargestSettingsFile) throw UsageError(path + " is larger than the limit of 1 MiB");
  if (text->find('\0') != std::string::npos)
    throw UsageError(path + " holds NUL bytes, as UTF-16 does; save it as UTF-8");
  return *text;
}

Environment inherited_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  for (const char* name : {"LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES"}) environment.erase(name);
  return environment;
}

}  // namespace reloader
