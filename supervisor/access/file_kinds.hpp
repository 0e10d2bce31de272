#pragma once

#include <string_view>

namespace reloader {

// What a file is, by its path alone.

/// The source of a language that compiles to a native executable.
bool is_compiled_source(std::string_view path);
bool is_javascript(std::string_view path);
bool is_library(std::string_view path);
/// A library, or the source of any programming language.
bool is_code(std::string_view path);
/// Code, or anything else that people write for a program: a template, a schema, a manifest, settings.
bool is_source(std::string_view path);
bool is_stylesheet(std::string_view path);
/// What a browser can swap in a page without loading the page again.
bool is_swappable(std::string_view path);
/// Text for people. `path` is relative to the project.
bool is_prose(std::string_view path);

/// The start of `path` up to the outermost folder that an installer fills, such as node_modules; or nothing.
std::string_view dependency_folder_of(std::string_view path);
/// A list of dependencies, or its lock file.
bool is_manifest(std::string_view path);

/// By its name, a file of settings.
bool is_settings(std::string_view path);

}  // namespace reloader
