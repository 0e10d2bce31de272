#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace reloader {

// Paths are plain strings: absolute, with no trailing slash. A "real" one has no symlink in its folders.

std::string join_path(std::string_view folder, std::string_view name);
std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
/// What follows the last dot of the name; empty if there is none.
std::string_view extension_of(std::string_view path);

/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
/// The part of `path` below `folder`, which must contain it.
std::string_view below(std::string_view path, std::string_view folder);
/// For people: relative if `path` lies below `folder`, else as it is.
std::string_view shorten(std::string_view path, std::string_view folder);

/// `path` as seen from the real folder `base`, with "." and ".." worked out.
std::string absolute_path(std::string_view path, std::string_view base);
std::optional<std::string> real_path(const std::string& path);
/// The real path; or `path` itself, if it leads nowhere.
std::string real_path_or_same(const std::string& path);
std::string current_folder();

bool exists(const std::string& path);
bool is_file(const std::string& path);
bool is_folder(const std::string& path);

}  // namespace reloader
