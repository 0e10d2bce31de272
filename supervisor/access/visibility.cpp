#include "supervisor/access/visibility.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/access/elf.hpp"
#include "supervisor/access/file_kinds.hpp"
#include "supervisor/process/spared.hpp"
#include "supervisor/shim/names.hpp"

namespace reloader {
namespace {

constexpr std::size_t kMostPrograms = 65536;
constexpr Duration kLongestExec = 500ms;

std::size_t digest_of_name(std::string_view path) {
  return std::hash<std::string_view>()(name_of(path).substr(0, name_of(path).find('.')));
}

std::string runs_without_shim(std::string_view program) {
  return fmt::format("{} runs without the preloaded library", name_of(program));
}

}  // namespace

void Visibility::note(const Access& access) {
  using shim::Kind;
  if (access.kind == Kind::will_exec || (access.kind == Kind::spawned && !programs_.contains(access.pid))) {
    awaited_[access.pid] = access.path;
  } else if (access.kind == Kind::exec_failed) {
    awaited_.erase(access.pid);
  } else if (access.kind == Kind::started || access.kind == Kind::muted) {
    if (access.kind == Kind::muted && programs_.empty()) give_up(runs_without_shim(access.path));
    if (access.kind == Kind::muted) muted_.insert(access.pid);
    if (programs_.size() >= kMostPrograms) programs_.clear();
    awaited_.erase(access.pid);
    programs_[access.pid] = name_of(access.path);
    if (access.kind == Kind::started) judge_executable(access.path);
  } else if ((access.kind == Kind::read || access.kind == Kind::looked_at) && is_code(access.path)) {
    names_read_.insert(digest_of_name(access.path));
  }
}

void Visibility::inspect_process(pid_t pid, const std::optional<std::vector<procfs::CodeFile>>& code) {
  if (blindness_ || muted_.contains(pid) || (code && code->empty())) return;
  for (const procfs::CodeFile& file : code.value_or(std::vector<procfs::CodeFile>())) {
    if (file.is_executable) judge_executable(file.path);
  }
  // A process that has reported may still hide its memory, as one does that changes its user.
  const bool has_shim =
      code ? std::ranges::any_of(*code, is_shim, &procfs::CodeFile::path) : !programs_.empty();
  if ((has_shim && !awaited_.contains(pid) && !programs_.empty()) || is_spared(pid)) {
    doubted_.erase(pid);
  } else if (Clock::now() - doubted_.try_emplace(pid, Clock::now()).first->second > kLongestExec) {
    give_up(runs_without_shim(procfs::name_of(pid)));
  }
}

void Visibility::check_script(pid_t pid) {
  const std::string line = procfs::command_line_of(pid);
  const auto words = split(line, {"\0", 1});
  // Only the first operand: a later one may be for the script, which need never open it.
  const auto script =
      std::find_if(words.begin() + (words.empty() ? 0 : 1), words.end(),
                   [](std::string_view word) { return !word.starts_with('-') && word != "run"; });
  if (script == words.end() || !is_code(*script) || names_read_.contains(digest_of_name(*script)) ||
      muted_.contains(pid))
    return;
  const std::string path = absolute_path(*script, procfs::folder_of(pid));
  if (is_file(path) && !shim::is_system_path(path, "//"))
    give_up(fmt::format("{} opens files without libc", procfs::name_of(pid)));
}

void Visibility::conclude() {
  if (programs_.empty()) give_up("it runs without the preloaded library");
  if (!awaited_.empty()) give_up(runs_without_shim(awaited_.begin()->second));
}

std::string Visibility::program_of(pid_t pid) const {
  const auto found = programs_.find(pid);
  return found != programs_.end() ? found->second : procfs::name_of(pid);
}

/// Go loads the shim where it is linked dynamically, and then passes it by.
void Visibility::judge_executable(const std::string& path) {
  if (!blindness_ && judged_.insert(path).second && classify_binary(path) == Binary::opaque)
    give_up(fmt::format("{} is static or written in Go", name_of(path)));
}

}  // namespace reloader
