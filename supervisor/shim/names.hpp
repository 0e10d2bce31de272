#pragma once

#include <string_view>

namespace reloader::shim {

// Lists that reloader and the shim both go by. Nothing here needs a library.

constexpr bool begins_with(std::string_view text, std::string_view start) {
  return text.size() >= start.size() && std::string_view(text.data(), start.size()) == start;
}

/// Whether `test` holds for any word of a list such as "a b c".
template <typename Test>
constexpr bool any_word(std::string_view list, Test test) {
  for (std::size_t start = 0, end = 0; end <= list.size(); ++end) {
    if (end < list.size() && list[end] != ' ') continue;
    if (test(std::string_view(list.data() + start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

constexpr bool lies_in(std::string_view path, std::string_view folder) {
  return begins_with(path, folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

constexpr std::string_view last_name_of(std::string_view path) {
  std::size_t start = path.size();
  while (start > 0 && path[start - 1] != '/') --start;
  return {path.data() + start, path.size() - start};
}

/// Whether a path lies in a cache or log of a runtime itself, which has no bearing on what a program does.
constexpr bool is_runtimes_own(std::string_view path) {
  return any_word("__pycache__ /node-compile-cache /.npm/_logs",
                  [&](std::string_view part) { return path.find(part) != std::string_view::npos; });
}

constexpr bool is_kernel_path(std::string_view path) {
  return lies_in(path, "/proc") || lies_in(path, "/sys") || lies_in(path, "/dev");
}

/// Whether a path belongs to the system, and so to no program in development. /usr/local and /usr/src do not.
constexpr bool is_system_path(std::string_view path, std::string_view project_root) {
  constexpr std::string_view folders =
      "/usr/lib /usr/include /usr/share /usr/bin /proc /etc /lib /sys /dev /bin /sbin /lib32 /lib64 "
      "/usr/sbin "
      "/usr/lib32 /usr/lib64 /usr/libexec /var/lib /var/cache /var/log /var/run /run/systemd /nix/store "
      "/gnu/store /snap";
  return !lies_in(path, project_root) &&
         any_word(folders, [&](std::string_view folder) { return lies_in(path, folder); });
}

/// Whether a program is a browser, an editor, a terminal multiplexer or a key agent. What it does is the
/// user's doing, whoever has launched it.
constexpr bool is_users_tool(std::string_view program) {
  constexpr std::string_view names =
      "firefox firefox-bin firefox-esr chrome chromium chromium-browser google-chrome brave msedge opera "
      "vivaldi-bin epiphany xdg-open x-www-browser "
      "code code-insiders codium cursor emacs emacsclient vi vim gvim nvim neovide nano hx subl sublime_text "
      "zed zed-editor kate gedit "
      "gnome-text-editor idea clion pycharm webstorm goland phpstorm rubymine rustrover rider "
      "tmux tmux: screen SCREEN ssh-agent gpg-agent dirmngr keyboxd git-credential-cache";
  constexpr std::size_t kept_by_kernel = 15;
  return any_word(names, [&](std::string_view name) {
    return name == program || (program.size() >= kept_by_kernel && begins_with(name, program));
  });
}

}  // namespace reloader::shim
