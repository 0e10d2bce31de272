#include "cli/config/config_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>

#include "cli/config/values.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

using Shape = Option::Shape;
using Place = Option::Place;

constexpr int kDeepest = 32;

/// The position of the last quote of the string that opens at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char c = text[at];
  const std::string quote(text.substr(at, 3) == std::string(3, c) ? 3 : 1, c);
  for (at += quote.size(); at < text.size() && !text.substr(at).starts_with(quote); ++at)
    at += c == '"' && text[at] == '\\' ? 1 : 0;
  at += quote.size() - 1;
  while (quote.size() == 3 && at + 1 < text.size() && text[at + 1] == c) ++at;
  return at;
}

/// Counts brackets and the dots of keys, since the parser would recurse once for each.
bool is_too_deep(std::string_view text) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size() && brackets + dots <= kDeepest; ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      at = end_of_string(text, at);
    } else if (c == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else {
      brackets += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
      dots = c == '\n' || c == ',' ? 0 : dots + (c == '.' ? 1 : 0);
    }
  }
  return brackets + dots > kDeepest;
}

class Reader {
 public:
  Reader(const std::string& shown, const std::string& root) : shown_(shown), root_(root) {}

  std::string place_of(const toml::source_region& source) const {
    return fmt::format("{}:{}:{}", shown_, source.begin.line, source.begin.column);
  }

  ConfigFile read(const toml::table& document) const {
    ConfigFile file{read_layer(document, Section::top), {}};
    if (const toml::node* smoke = document.get("smoke"))
      file.top.overlay(read_layer(table_of(*smoke, "smoke", "[smoke]"), Section::smoke));
    const toml::node* services = document.get("service");
    if (services == nullptr) return file;

    std::map<std::pair<toml::source_index, toml::source_index>, std::pair<std::string, Layer>> in_order;
    for (const auto& [name, node] : table_of(*services, "service", "[service.NAME]")) {
      if (!is_service_name(name))
        fail(name.source(), "a service's name cannot be empty, start with a dash or hold spaces");
      in_order[{name.source().begin.line, name.source().begin.column}] = {
          std::string(name),
          read_layer(table_of(node, "service." + std::string(name), "[service.NAME]"), Section::service)};
    }
    for (auto& [position, service] : in_order) file.services.push_back(std::move(service));
    return file;
  }

 private:
  enum class Section { top, service, smoke };

  [[noreturn]] void fail(const toml::source_region& source, const std::string& problem) const {
    throw UsageError(place_of(source) + ": " + problem);
  }

  const toml::table& table_of(const toml::node& node, const std::string& name, std::string_view form) const {
    if (!node.is_table()) fail(node.source(), fmt::format("{} must be a table, written {}", name, form));
    return *node.as_table();
  }

  static std::vector<std::string> keys_of(Section section) {
    std::vector<std::string> keys;
    for (const Option& option : all_options()) {
      const bool fits = (option.place == Place::smoke) == (section == Section::smoke);
      if (fits && (option.name != "after" || section == Section::service)) keys.emplace_back(option.name);
    }
    if (section != Section::smoke) keys.emplace_back("rule");
    if (section == Section::top) keys.insert(keys.end(), {"service", "smoke"});
    return keys;
  }

  void check_key(const toml::key& key, const std::vector<std::string>& valid) const {
    if (std::ranges::count(valid, key.str()) > 0) return;
    const Option* option = find_option(key);
    if (option == nullptr)
      fail(key.source(), fmt::format("unknown key \"{}\"{}", key.str(), suggest(key, valid)));
    const char* home = option->place == Place::smoke ? "under [smoke]"
                       : option->name == "after"     ? "under [service.NAME]"
                                                     : "above the first [table], or under [service.NAME]";
    fail(key.source(), fmt::format("the key \"{}\" belongs {}", key.str(), home));
  }

  Layer read_layer(const toml::table& table, Section section) const {
    Layer layer;
    const std::vector<std::string> valid = keys_of(section);
    for (const auto& [key, node] : table) {
      check_key(key, valid);
      if (const Option* option = find_option(key))
        layer.values[option] = read_values(node, key, option->shape);
      if (key == "rule") layer.rules = read_rules(node);
    }
    layer.check();
    return layer;
  }

  std::vector<Rule> read_rules(const toml::node& node) const {
    if (!node.is_array()) fail(node.source(), "each rule must be a table, written [[rule]]");
    std::vector<Rule> rules;
    for (const toml::node& each : *node.as_array()) {
      Rule& rule = rules.emplace_back();
      for (const auto& [key, value] : table_of(each, "a rule", "[[rule]]")) {
        check_key(key, {"match", "run", "then"});
        const auto values = read_values(value, key,
                                        key == "match" ? Shape::list
                                        : key == "run" ? Shape::command
                                                       : Shape::single);
        try {
          for (const Value& item : values) {
            if (key == "match") rule.match.push_back({item.text(), root_, item.origin});
            if (key == "run") rule.run = to_command(item, std::nullopt);
            if (key == "then")
              rule.then =
                  static_cast<Rule::Then>(parse_choice(item.text(), "restart signal browser nothing"));
          }
        } catch (const UsageError& error) {
          fail(value.source(), fmt::format("{}: {}", key.str(), error.what()));
        }
      }
      if (rule.match.empty()) fail(each.source(), "this rule needs a match, as in match = [\"*.css\"]");
    }
    return rules;
  }

  std::vector<Value> read_values(const toml::node& node, std::string_view key, Shape shape) const {
    std::vector<Value> values;
    if (shape == Shape::flag) {
      if (!node.is_boolean()) fail(node.source(), fmt::format("{} must be true or false", key));
      values.push_back(make_value(node, {node.value_or(false) ? "true" : "false"}));
    } else if (shape == Shape::variables && node.is_table()) {
      for (const auto& [name, each] : *node.as_table()) {
        const std::string text =
            each.is_boolean() ? (each.value_or(false) ? "true" : "false") : read_text(each, key);
        values.push_back(make_value(each, {std::string(name) + '=' + text}));
      }
    } else if (shape == Shape::command && node.is_array()) {
      Value& value = values.emplace_back(make_value(node, {}));
      value.is_array = true;
      for (const toml::node& word : *node.as_array()) value.words.push_back(read_text(word, key));
    } else if (shape != Shape::single && node.is_array()) {
      for (const toml::node& each : *node.as_array()) {
        values.push_back(
            read_values(each, key, shape == Shape::commands ? Shape::command : Shape::single).front());
      }
    } else {
      const bool may_be_number = shape == Shape::single || key == "listen";
      if (node.is_number() && !may_be_number)
        fail(node.source(), fmt::format("{} must be a string, or a list of strings", key));
      values.push_back(make_value(node, {read_text(node, key)}));
    }
    return values;
  }

  std::string read_text(const toml::node& node, std::string_view key) const {
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (!node.is_string())
      fail(node.source(), fmt::format("{} takes a string here; put the value in quotes", key));
    const std::string& text = node.as_string()->get();
    if (text.find('\0') != std::string::npos)
      fail(node.source(), fmt::format("{} cannot hold a NUL character", key));
    return text;
  }

  Value make_value(const toml::node& node, std::vector<std::string> words) const {
    return {.words = std::move(words), .from_file = true, .base = root_, .origin = place_of(node.source())};
  }

  const std::string& shown_;
  const std::string& root_;
};

}  // namespace

std::optional<std::string> find_config_file(const std::string& folder) {
  const auto tree = find_work_tree(folder);
  for (std::string at = folder;; at = std::string(parent_of(at))) {
    const std::string path = join_path(at, kConfigName);
    if (struct stat status{}; ::lstat(path.c_str(), &status) == 0) {
      if (at == folder || status.st_uid == ::geteuid() || status.st_uid == 0) return path;
      throw UsageError(
          fmt::format("{} belongs to another user; if you trust it, name it with --config", path));
    }
    if (!tree || at == tree->top) return std::nullopt;
  }
}

ConfigFile parse_config_file(std::string_view text, const std::string& shown, const std::string& root) {
  if (is_too_deep(text)) throw UsageError(shown + " is nested deeper than the limit of 32 levels");
  const Reader reader(shown, root);
  try {
    return reader.read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw UsageError(fmt::format("{}: {}", reader.place_of(error.source()), error.description()));
  }
}

bool is_service_name(std::string_view name) {
  return !name.empty() && !name.starts_with('-') && !contains(name, " ") && printable(name) == name;
}

}  // namespace reloader
