#include "supervisor/shim/reporter.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <ctime>

#include "supervisor/shim/berth.hpp"
#include "supervisor/shim/names.hpp"
#include "supervisor/shim/next_symbol.hpp"
#include "supervisor/shim/segment.hpp"
#include "supervisor/shim/standby_hooks.hpp"
#include "supervisor/shim/system_call.hpp"

namespace reloader::shim {
namespace {

bool has_symbols = false;
bool has_started = false;
std::atomic<bool> has_accepted = false;
pid_t started_as = 0;
Ring* ring = nullptr;
Report sender{};  ///< The fields that are the same in all reports.
/// Digests of lookups that have been reported. A server makes the same ones for each request.
std::array<std::atomic<std::uint64_t>, 1024> reported{};

/// An absolute path, on the stack.
class FullPath {
 public:
  explicit FullPath(At where) {
    if (ring == nullptr || where.path == nullptr || where.path[0] == '\0') return;
    if (where.path[0] == '/') {
      text_ = where.path;
      return;
    }
    const long folder_length = read_folder(where.folder);
    const std::size_t rest = std::strlen(where.path);
    if (folder_length <= 0 || bytes_[0] != '/' || folder_length + 1 + rest > bytes_.size()) return;
    bytes_[folder_length] = '/';
    std::memcpy(bytes_.data() + folder_length + 1, where.path, rest);
    text_ = {bytes_.data(), folder_length + 1 + rest};
  }

  std::string_view text() const { return text_; }
  bool is_of_interest() const { return !text_.empty() && !is_system_path(text_, ring->project_root.data()); }

 private:
  long read_folder(int folder) {
    if (folder == AT_FDCWD) return system_call(SYS_getcwd, bytes_.data(), bytes_.size()) - 1;
    std::array<char, 32> link{"/proc/self/fd/"};
    std::size_t end = std::strlen(link.data());
    for (int rest = folder; rest >= 10; rest /= 10) ++end;
    for (int rest = folder; link[end] == '\0'; rest /= 10) link[end--] = static_cast<char>('0' + rest % 10);
    return system_call(SYS_readlinkat, AT_FDCWD, link.data(), bytes_.data(), bytes_.size());
  }

  std::array<char, kLongestPath> bytes_;
  std::string_view text_;
};

std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// Asked anew, since libraries such as libfaketime change what the program itself is told.
FileState state_of(At where, int fd, int flags) {
  struct stat status;
  const long result = fd >= 0 ? system_call(SYS_fstat, fd, &status)
                              : system_call(SYS_newfstatat, where.folder, where.path, &status, flags);
  if (result != 0) return {};

  // NOLINTNEXTLINE(clang-analyzer-core.*): the kernel has filled it.
  return {nanoseconds(status.st_mtim), nanoseconds(status.st_ctim), status.st_ino,
          static_cast<std::uint64_t>(status.st_size), status.st_mode};
}

void send(Kind kind, std::string_view path, const FileState& file = {}, pid_t pid = 0,
          bool is_import = false) {
  if (path.size() > kLongestPath) return;
  Report report = sender;
  report.file = file;
  report.pid = pid != 0 ? pid : static_cast<pid_t>(system_call(SYS_getpid));
  report.path_length = static_cast<std::uint16_t>(path.size());
  report.kind = kind;
  if (timespec now{};
      kind == Kind::listed && system_call(SYS_clock_gettime, CLOCK_REALTIME_COARSE, &now) == 0)
    report.listed_ns = nanoseconds(now);
  report.is_import = is_import ? 1 : 0;
  report.from_new_worker = report.pid != started_as && !has_accepted ? 1 : 0;
  const std::uint64_t size = size_of_entry(path.size());
  std::uint64_t position = ring->head;
  do {
    if (static_cast<std::int64_t>(position + size - ring->tail) > static_cast<std::int64_t>(kCapacity)) {
      ++ring->dropped;
      return;
    }
  } while (!ring->head.compare_exchange_weak(position, position + size));
  char* body = ring->at(position) + sizeof position;
  std::memcpy(body, &report, sizeof report);
  std::memcpy(body + sizeof report, path.data(), path.size());
  ring->seal_at(position).store(ring->key + position, std::memory_order_release);
}

bool is_first_time(std::string_view path, int way) {
  const std::uint64_t digest = digest_of(path, way);
  return reported[(digest >> 32) % reported.size()].exchange(digest, std::memory_order_relaxed) != digest;
}

void join_ring(const char* variable) {
  Ring* const joined = attach<Ring>(variable);
  if (joined == nullptr) return;
  sender.channel = static_cast<std::uint16_t>(take_number(variable));
  sender.run = static_cast<std::uint16_t>(take_number(variable));
  ring = joined;
}

/// A shim that is named through /proc goes with reloader, and the loader would complain of that.
void stop_preloading_from_memory() {
  char* entry = find_variable("LD_PRELOAD");
  if (entry == nullptr || !begins_with(entry, "/proc/")) return;
  while (*entry != '\0' && *entry != ':') *entry++ = ':';
}

[[gnu::constructor]] void greet() {
  start_up();
}

}  // namespace

void start_up() {
  if (has_started) return;
  if (!has_symbols) {
    has_symbols = true;
    find_next_symbols();
  }
  if (environ == nullptr) return;  // A sanitizer's runtime starts even before libc.
  has_started = true;
  started_as = static_cast<pid_t>(system_call(SYS_getpid));
  char* variable = find_variable(kVariable);
  join_berth();
  const auto* program =
      reinterpret_cast<const char*>(::getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  if (variable == nullptr || *variable == '-' || program == nullptr) return;
  join_ring(variable);
  if (ring == nullptr) return;

  // For a script, this names the interpreter.
  const std::string_view interpreter =
      last_name_of(program_invocation_name != nullptr ? program_invocation_name : program);
  sender.from_javascript =
      any_word("node nodejs deno bun electron", [&](std::string_view name) { return name == interpreter; })
          ? 1
          : 0;
  const bool is_muted = is_users_tool(last_name_of(program));
  send(is_muted ? Kind::muted : Kind::started, FullPath({AT_FDCWD, program}).text(),
       state_of({AT_FDCWD, program}, -1, 0));
  if (!is_muted) return;
  *variable = '-';  // In place, so that its descendants inherit that.
  stop_preloading_from_memory();
  ring = nullptr;
}

void report_lookup(At where, bool succeeded, int fd) {
  if (ring == nullptr || (!succeeded && errno != ENOENT)) return;
  const FullPath full(where);
  // A standby is good only while all that it has seen stays as it is, the system's files too.
  const bool counts =
      is_standby() ? !full.text().empty() && !is_kernel_path(full.text()) : full.is_of_interest();
  if (!counts || !is_first_time(full.text(), succeeded ? (fd >= 0 ? 1 : 2) : 0)) return;
  if (!succeeded) return send(Kind::missing, full.text());
  const FileState file = state_of(where, fd, 0);
  if (S_ISREG(file.mode)) send(fd >= 0 ? Kind::read : Kind::looked_at, full.text(), file);
  if (S_ISDIR(file.mode) && fd >= 0) send(Kind::listed, full.text(), file);
  if (S_ISDIR(file.mode) && fd < 0 && is_standby()) send(Kind::looked_at, full.text(), file);
}

/// JSON is both code and data to Node. But it follows the links to a module itself, on its main thread.
void report_if_import(At where) {
  if (sender.from_javascript == 0) return;
  const FullPath full(where);
  if (full.is_of_interest() && full.text().ends_with(".json") &&
      system_call(SYS_gettid) == system_call(SYS_getpid) && is_first_time(full.text(), 3))
    send(Kind::looked_at, full.text(), state_of(where, -1, 0), 0, true);
}

void report_write(Kind kind, At where, int fd) {
  const FullPath full(where);
  if (full.is_of_interest())
    send(kind, full.text(), kind == Kind::gave_up ? FileState() : state_of(where, fd, AT_SYMLINK_NOFOLLOW));
}

void note_accept() {
  has_accepted = true;
}

void report_exec(Kind kind, const char* path, pid_t pid) {
  if (ring != nullptr) send(kind, path != nullptr ? path : "", {}, pid);
}

}  // namespace reloader::shim
