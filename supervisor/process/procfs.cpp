#include "supervisor/process/procfs.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "loop/base/text.hpp"
#include "watcher/fs/link_resolution.hpp"
#include "watcher/fs/listing.hpp"

namespace reloader::procfs {
namespace {

/// Keepers inherit it. A pid alone could be that of a keeper of long ago.
const std::string kMarkOfThisRun = random_token();

std::string path_of(pid_t pid, std::string_view entry) {
  return fmt::format("/proc/{}/{}", pid, entry);
}

std::string read_entry(pid_t pid, std::string_view entry) {
  return read_file(path_of(pid, entry), std::size_t{64} << 20).value_or("");
}

std::string target_of(pid_t pid, std::string_view entry) {
  return read_link(path_of(pid, entry)).value_or("");
}

std::vector<int> numbers_in(const std::string& folder) {
  std::vector<int> numbers;
  const Listing listing(open_folder(folder));
  for (const Listing::Item& item : listing.items()) {
    if (const auto number = parse_number<int>(item.name)) numbers.push_back(*number);
  }
  return numbers;
}

bool is_closed_to_us(pid_t pid) {
  return !read_link(path_of(pid, "exe")) && errno == EACCES;
}

/// The number behind a label such as "flags:"; 0 if there is none.
std::uint64_t number_after(std::string_view label, const std::string& text, int base = 10) {
  const std::size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(text.c_str() + at + label.size(), nullptr, base);
}

bool strip_deleted(std::string_view& path) {
  constexpr std::string_view suffix = " (deleted)";
  const bool deleted = path.ends_with(suffix);
  if (deleted) path.remove_suffix(suffix.size());
  return deleted;
}

/// For a kernel that keeps no lists of children, or gives all orphans to init.
std::vector<pid_t> search_for_children(pid_t parent) {
  std::vector<pid_t> children = all_processes();
  std::erase_if(children, [parent](pid_t pid) {
    const std::string status = read_entry(pid, "stat");
    const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1), " ");
    const pid_t its_parent = fields.size() > 1 ? parse_number<pid_t>(fields[1]).value_or(0) : 0;
    const auto is_marked = [&] {
      return contains(read_entry(pid, "environ"), mark_of_keeper(parent) + '\0');
    };
    return its_parent != parent && (its_parent != 1 || has_subreapers() || !is_marked());
  });
  return children;
}

}  // namespace

bool has_subreapers() {
  static const bool has = [] {
    int is_one = 0;
    return ::prctl(PR_GET_CHILD_SUBREAPER, &is_one) == 0;
  }();
  return has;
}

std::string mark_of_keeper(pid_t keeper) {
  return fmt::format("{}-{}", kMarkOfThisRun, keeper);
}

std::vector<pid_t> children_of(pid_t pid) {
  static const bool has_lists =
      ::access(path_of(::getpid(), fmt::format("task/{}/children", ::getpid())).c_str(), R_OK) == 0;
  if (!has_lists || !has_subreapers()) return search_for_children(pid);
  std::vector<pid_t> children;
  for (const int thread : numbers_in(path_of(pid, "task"))) {
    const std::string list = read_entry(pid, fmt::format("task/{}/children", thread));
    for (const std::string_view word : split(list, " ")) {
      if (const auto child = parse_number<pid_t>(word)) children.push_back(*child);
    }
  }
  return children;
}

std::vector<pid_t> descendants_of(pid_t pid) {
  std::vector<pid_t> found = children_of(pid);
  for (std::size_t at = 0; at < found.size(); ++at)
    std::ranges::copy(children_of(found[at]), std::back_inserter(found));
  return found;
}

std::vector<pid_t> all_processes() {
  return numbers_in("/proc");
}

bool is_alive(pid_t pid) {
  const std::string status = read_entry(pid, "stat");
  return !status.empty() && status.substr(status.rfind(')'), 3) != ") Z";
}

std::string folder_of(pid_t pid) {
  return target_of(pid, "cwd");
}

std::string name_of(pid_t pid) {
  return std::string(trim(read_entry(pid, "comm")));
}

std::string command_line_of(pid_t pid) {
  return read_entry(pid, "cmdline");
}

std::string environment_of(pid_t pid) {
  return read_entry(pid, "environ");
}

uid_t user_of(pid_t pid) {
  return static_cast<uid_t>(number_after("\nUid:", read_entry(pid, "status")));
}

std::optional<std::vector<CodeFile>> code_of(pid_t pid) {
  if (is_closed_to_us(pid)) return std::nullopt;
  const std::string executable = target_of(pid, "exe");
  // Between fork and exec a process still shows our own code.
  std::vector<CodeFile> files;
  if (executable == target_of(::getpid(), "exe")) return files;
  const std::string maps = read_entry(pid, "maps");
  for (const std::string_view line : split(maps, "\n")) {
    // "start-end r-xp offset device inode   /path"
    const std::size_t slash = line.find('/');
    if (slash == std::string_view::npos || line[line.find(' ') + 3] != 'x') continue;
    std::string_view path = line.substr(slash);
    const bool is_executable = path == executable;
    const bool deleted = strip_deleted(path);
    files.push_back({std::string(path), is_executable, deleted});
  }
  return files;
}

std::vector<std::string> files_written_by(pid_t pid) {
  std::vector<std::string> files;
  for (const int fd : numbers_in(path_of(pid, "fd"))) {
    const std::string target = target_of(pid, fmt::format("fd/{}", fd));
    std::string_view path = target;
    if (!path.starts_with('/') || strip_deleted(path) || inspect(target).kind != FileKind::file) continue;
    const std::uint64_t flags = number_after("flags:", read_entry(pid, fmt::format("fdinfo/{}", fd)), 8);
    if ((flags & O_ACCMODE) != O_RDONLY) files.push_back(target);
  }
  return files;
}

BytesWritten bytes_written_by(pid_t pid) {
  const std::string counters = read_entry(pid, "io");
  return {number_after("\nwrite_bytes:", counters), number_after("wchar:", counters)};
}

std::optional<std::vector<std::uint64_t>> sockets_of(pid_t pid) {
  constexpr std::string_view prefix = "socket:[";
  if (is_closed_to_us(pid)) return std::nullopt;
  std::vector<std::uint64_t> inodes;
  for (const int fd : numbers_in(path_of(pid, "fd"))) {
    const std::string target = target_of(pid, fmt::format("fd/{}", fd));
    if (target.starts_with(prefix))
      inodes.push_back(std::strtoull(target.c_str() + prefix.size(), nullptr, 10));
  }
  return inodes;
}

std::optional<pid_t> holder_of_socket(std::uint64_t inode) {
  for (const pid_t pid : all_processes()) {
    if (const auto sockets = sockets_of(pid); sockets && std::ranges::count(*sockets, inode) > 0) return pid;
  }
  return std::nullopt;
}

std::vector<pid_t> readers_of_our_output() {
  std::vector<pid_t> chain{::getpid()};
  for (std::size_t at = 0; at < chain.size(); ++at) {
    for (const std::string& pipe : std::set{target_of(chain[at], "fd/1"), target_of(chain[at], "fd/2")}) {
      if (!pipe.starts_with("pipe:")) continue;
      for (const pid_t pid : all_processes()) {
        if (target_of(pid, "fd/0") == pipe && std::ranges::count(chain, pid) == 0) chain.push_back(pid);
      }
    }
  }
  return {chain.begin() + 1, chain.end()};
}

void close_descriptors_except(const std::set<int>& kept) {
  for (const int fd : numbers_in("/proc/self/fd")) {
    if (!kept.contains(fd)) ::close(fd);
  }
}

void rename_self(const char* name) {
  ::prctl(PR_SET_NAME, name);
  // The arguments lie end to end in memory, starting with the program's name.
  const std::size_t room = command_line_of(::getpid()).size();
  if (room > 0) std::strncpy(program_invocation_name, name, room - 1);
}

}  // namespace reloader::procfs
