#include "watcher/rules/glob.hpp"

#include <fnmatch.h>

#include <optional>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

/// fnmatch takes an unclosed bracket as plain text, but git lets such a pattern match nothing.
bool has_unclosed_bracket(std::string_view pattern) {
  std::optional<std::size_t> first_member;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '\\') {
      ++at;
    } else if (!first_member && pattern[at] == '[') {
      const std::string_view rest = pattern.substr(at + 1);
      first_member = at + (rest.starts_with('!') || rest.starts_with('^') ? 2 : 1);
    } else if (first_member && pattern[at] == ']' && at > *first_member) {
      first_member.reset();
    }
  }
  return first_member.has_value();
}

}  // namespace

Glob::Part::Part(std::string_view pattern) : text(pattern) {
  const std::size_t first = pattern.find_first_of("*?[\\");
  if (first == std::string_view::npos) return;
  if (pattern.size() >= 2 && pattern.find_first_not_of('*') == std::string_view::npos) {
    kind = Kind::any_depth;
    return;
  }
  kind = has_unclosed_bracket(pattern) ? Kind::malformed : Kind::wild;
  head = pattern.substr(0, first);
  tail = pattern.substr(pattern.find_last_of("*?[]\\") + 1);
}

bool Glob::Part::matches(std::string_view name) const {
  switch (kind) {
    case Kind::literal: return name == text;
    case Kind::any_depth: return true;
    case Kind::malformed: return false;
    case Kind::wild: break;
  }
  if (name.empty() || (!tail.empty() && tail.back() != name.back()) ||
      (!head.empty() && head[0] != name[0])) {
    return false;
  }
  return name.starts_with(head) && name.ends_with(tail) &&
         ::fnmatch(text.c_str(), std::string(name).c_str(), 0) == 0;
}

std::vector<Glob::Clue> Glob::clues() const {
  std::vector<Clue> found;
  for (const Part& part : parts_) {
    if (part.kind == Part::Kind::literal) found.push_back({Clue::Place::any_name, part.text});
    if (&part == &parts_.back() && !part.head.empty())
      found.push_back({Clue::Place::start_of_last, part.head});
    if (&part == &parts_.back() && !part.tail.empty()) found.push_back({Clue::Place::end_of_last, part.tail});
  }
  return found;
}

Glob::Glob(std::string_view pattern) {
  for (const std::string_view part : split(pattern, "/")) parts_.emplace_back(part);
  // "a/**" is everything inside a, but not a itself.
  if (!parts_.empty() && parts_.back().kind == Part::Kind::any_depth) parts_.emplace_back("*");
}

bool Glob::has_wildcards(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

bool Glob::matches(std::string_view path) const {
  const auto names = split(path, "/");
  // On a mismatch only the latest "**" takes one more name, so the work stays at parts times names.
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  std::size_t part = 0;
  for (std::size_t name = 0; name < names.size();) {
    if (part < parts_.size() && parts_[part].kind == Part::Kind::any_depth) {
      retry = {++part, name};
    } else if (part < parts_.size() && parts_[part].matches(names[name])) {
      ++part;
      ++name;
    } else if (retry) {
      part = retry->first;
      name = ++retry->second;
    } else {
      return false;
    }
  }
  return part == parts_.size();
}

bool Glob::covers(std::string_view path) const {
  for (std::size_t end = path.size(); end != std::string_view::npos && end > 0;
       end = path.rfind('/', end - 1)) {
    if (matches(path.substr(0, end))) return true;
  }
  return false;
}

bool Glob::reaches_into(std::string_view folder) const {
  auto part = parts_.begin();
  for (const std::string_view name : split(folder, "/")) {
    if (part == parts_.end() || !part->matches(name)) return false;
    if (part++->kind == Part::Kind::any_depth) return true;
  }
  return part != parts_.end();
}

}  // namespace reloader
