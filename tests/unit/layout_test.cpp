#include <filesystem>
#include <map>
#include <set>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "tests/unit/support.hpp"

namespace reloader::testing {
namespace {

using Graph = std::map<std::string, std::set<std::string>>;

/// Who includes whom, with each file standing for what `node_of` makes of its path.
Graph includes_by(const std::function<std::string(std::string_view)>& node_of) {
  Graph graph;
  for (const char* top : {"cli", "supervisor", "watcher", "loop"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(join_path(RELOADER_SOURCE, top))) {
      const std::string path = entry.path();
      const std::string text = path.ends_with("pp") ? read_file(path, 1 << 20).value_or("") : "";
      const std::string from = node_of(below(path, RELOADER_SOURCE));
      for (const std::string_view line : lines_of(text)) {
        if (line.starts_with("#include \"")) graph[from].insert(node_of(split(line, "\"").at(1)));
      }
      graph[from].erase(from);
    }
  }
  return graph;
}

/// What is left when nodes that include nothing are taken away, again and again.
std::string cycles_in(Graph graph) {
  const auto is_free = [&](const auto& node) {
    return std::ranges::none_of(node.second, [&](const std::string& other) { return graph.contains(other); });
  };
  while (std::erase_if(graph, is_free) > 0) {
  }
  std::string names;
  for (const auto& [name, others] : graph) names += name + ' ';
  return names;
}

TEST_CASE("includes point one way, between modules, between subfolders and between the four folders") {
  const auto module_of = [](std::string_view path) { return std::string(path.substr(0, path.rfind('.'))); };
  CHECK(cycles_in(includes_by(module_of)) == "");
  CHECK(cycles_in(includes_by([&](std::string_view path) {
          return split(path, "/").size() > 2 ? std::string(parent_of(path)) : module_of(path);
        })) == "");
  const Graph folders =
      includes_by([](std::string_view path) { return std::string(split(path, "/").front()); });
  CHECK(cycles_in(folders) == "");
  CHECK(folders.at("cli").contains("supervisor"));
  CHECK(cycles_in({{"a", {"b"}}, {"b", {"a"}}, {"c", {}}}) == "a b ");
}

}  // namespace

}  // namespace reloader::testing
