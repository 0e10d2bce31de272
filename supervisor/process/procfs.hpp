#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

/// What /proc tells of processes. Any of them may be gone by the time it is asked: that gives empty answers.
namespace reloader::procfs {

/// Whether the kernel can hand orphans to a keeper. If not, one that has its mark in a variable counts as its
/// child.
bool has_subreapers();
std::string mark_of_keeper(pid_t keeper);

std::vector<pid_t> children_of(pid_t pid);
/// Parents come before their children.
std::vector<pid_t> descendants_of(pid_t pid);

std::vector<pid_t> all_processes();
/// False for a zombie too.
bool is_alive(pid_t pid);

std::string name_of(pid_t pid);
std::string folder_of(pid_t pid);
/// The arguments, with a NUL after each.
std::string command_line_of(pid_t pid);

/// The variables that it was started with, in the same form.
std::string environment_of(pid_t pid);
uid_t user_of(pid_t pid);

struct CodeFile {
  std::string path;
  bool is_executable;  ///< Else a library.
  bool deleted;        ///< The path no longer leads to what is mapped.
};

/// The files that a process has mapped as code. Nothing if it is alive but not ours to look at.
std::optional<std::vector<CodeFile>> code_of(pid_t pid);

/// The regular files that a process has open for writing.
std::vector<std::string> files_written_by(pid_t pid);

struct BytesWritten {
  std::uint64_t to_disk = 0;   ///< In whole pages. File systems with no disk of their own count none.
  std::uint64_t anywhere = 0;  ///< Sockets and pipes included.
};

/// By a process, and by its children that it has waited for.
BytesWritten bytes_written_by(pid_t pid);

/// The inode numbers of a process's sockets. Nothing if it is alive but not ours to look at.
std::optional<std::vector<std::uint64_t>> sockets_of(pid_t pid);

std::optional<pid_t> holder_of_socket(std::uint64_t inode);

/// The processes that our output is piped into, such as tee, and those that theirs is.
std::vector<pid_t> readers_of_our_output();

void close_descriptors_except(const std::set<int>& kept);

/// Changes what ps shows for this process, and what pkill and killall match.
void rename_self(const char* name);

}  // namespace reloader::procfs
