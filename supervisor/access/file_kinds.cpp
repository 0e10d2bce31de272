#include "supervisor/access/file_kinds.hpp"

#include <algorithm>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

bool is_image(std::string_view path) {
  return is_one_of(lowercase(extension_of(path)), "png jpg jpeg gif svg webp avif ico");
}

}  // namespace

bool is_compiled_source(std::string_view path) {
  return is_one_of(extension_of(path),
                   "c cc cpp cxx c++ cppm ixx h hh hpp hxx h++ inl ipp tpp cu s S rs go zig");
}

bool is_javascript(std::string_view path) {
  return is_one_of(extension_of(path), "js mjs cjs jsx ts mts cts tsx vue svelte coffee wasm");
}

bool is_library(std::string_view path) {
  return is_one_of(extension_of(path), "so a node jar class dll beam") || contains(name_of(path), ".so.");
}

bool is_code(std::string_view path) {
  return is_one_of(extension_of(path),
                   "py pyx rb php pl pm lua tcl r R jl ex exs erl clj cljs java kt kts scala groovy cs fs "
                   "swift dart hs ml nim cr sh bash zsh") ||
         is_javascript(path) || is_compiled_source(path) || is_library(path);
}

bool is_source(std::string_view path) {
  return is_code(path) || is_stylesheet(path) || is_manifest(path) || name_of(path).starts_with(".env") ||
         is_one_of(name_of(path), "Makefile Dockerfile Procfile CMakeLists.txt .gitignore") ||
         is_one_of(extension_of(path),
                   "html htm tmpl tpl gohtml gotmpl templ jinja jinja2 j2 hbs mustache ejs erb pug njk "
                   "liquid twig tera "
                   "sql proto graphql gql yaml yml toml ini conf cfg properties cmake mk");
}

bool is_stylesheet(std::string_view path) {
  return is_one_of(extension_of(path), "css scss sass less styl");
}

bool is_swappable(std::string_view path) {
  return is_stylesheet(path) || is_image(path);
}

bool is_prose(std::string_view path) {
  const std::string name = lowercase(name_of(path));
  const std::string_view extension = extension_of(name);
  if (is_one_of(extension, "md markdown rst adoc asciidoc org")) return true;
  const bool is_plain = extension.empty() || extension == "txt";
  if (is_plain &&
      is_one_of(
          name.substr(0, name.find('.')),
          "readme license licence copying changelog changes news authors contributing notice todo notes"))
    return true;
  return (path.starts_with("docs/") || path.starts_with("doc/")) && !is_source(path) &&
         (extension == "txt" || extension == "pdf" || is_image(path));
}

std::string_view dependency_folder_of(std::string_view path) {
  for (const std::string_view name : split(path, "/")) {
    if (is_one_of(name, "node_modules site-packages dist-packages"))
      return path.substr(0, name.data() + name.size() - path.data());
  }
  return {};
}

bool is_manifest(std::string_view path) {
  const std::string_view name = name_of(path);
  return is_one_of(extension_of(name), "lock lockb") ||
         (name.starts_with("requirements") && name.ends_with(".txt")) ||
         is_one_of(name,
                   "package.json package-lock.json pnpm-lock.yaml pyproject.toml Pipfile Gemfile "
                   "composer.json go.mod go.sum go.work");
}

bool is_settings(std::string_view path) {
  return is_one_of(extension_of(path), "json toml yaml yml ini cfg conf properties") ||
         name_of(path) == ".env";
}

}  // namespace reloader
