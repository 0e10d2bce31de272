#include "supervisor/access/tracer.hpp"

#include <cstring>

#include "loop/base/path.hpp"
#include "supervisor/access/shim/report.hpp"

namespace reloader {
namespace {

void prepend(std::string& list, const std::string& item) {
  list = list.empty() ? item : item + ':' + list;
}

}  // namespace

Tracer::Tracer(IOLoop& loop, OwnWrites& writes, ReadHandler on_read)
    : writes_(writes),
      on_read_(std::move(on_read)),
      mailbox_(loop, std::string(1, on_read_ ? trace::kWantsReads : 'w') + "-reloader-",
               [this](std::string_view message) { handle(message); }) {}

const std::optional<std::string>& Tracer::shim() {
  static const auto found = []() -> std::optional<std::string> {
    const std::string self = real_path("/proc/self/exe").value_or("/");
    for (const char* folder : {".", RELOADER_SHIM_FOLDER}) {
      const std::string path = join_path(absolute_path(folder, parent_of(self)), RELOADER_SHIM_NAME);
      if (is_file(path)) return path;
    }
    return std::nullopt;
  }();
  return found;
}

void Tracer::instrument(std::map<std::string, std::string>& environment) const {
  if (!shim()) return;
  environment[trace::kSocketVariable] = mailbox_.name();
  if (shim()->find(' ') == std::string::npos) {
    prepend(environment["LD_PRELOAD"], *shim());
  } else {  // LD_PRELOAD has no way to quote a space.
    prepend(environment["LD_PRELOAD"], RELOADER_SHIM_NAME);
    prepend(environment["LD_LIBRARY_PATH"], std::string(parent_of(*shim())));
  }
  prepend(environment["ASAN_OPTIONS"], "verify_asan_link_order=0");
  environment.try_emplace("UV_USE_IO_URING",
                          "0");  // Else some versions of Node open files behind libc's back.
}

void Tracer::handle(std::string_view message) {
  trace::Header header{};
  if (message.size() <= sizeof header) return;
  std::memcpy(&header, message.data(), sizeof header);
  const std::string path = absolute_path(message.substr(sizeof header), "/");
  if (is_within(path, "/proc") || is_within(path, "/sys")) return;

  const auto real_name = [&] {
    const std::string folder(parent_of(path));
    return join_path(real_path_or_same(folder), name_of(path));
  };
  switch (header.access) {
    case trace::Access::will_write: return writes_.begin(real_name());
    case trace::Access::wrote: return writes_.claim(real_name());
    case trace::Access::opened: return writes_.claim(real_path_or_same(path));
    case trace::Access::read: break;
  }
  if (on_read_) on_read_(path, WallTime(std::chrono::nanoseconds(header.ctime_ns)));
}

}  // namespace reloader
