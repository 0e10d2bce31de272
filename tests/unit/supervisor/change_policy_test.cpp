#include "supervisor/changes/change_policy.hpp"

#include "tests/unit/support.hpp"

namespace reloader::testing {
namespace {

TEST_CASE("what a change leads to") {
  using Is = ChangeFacts::Kind;
  using To = Decision::Outcome;
  const Command sass{{"sass"}, true, "/"};
  const Rule styles{{}, sass, Rule::Then::browser};
  const Rule silent{{}, std::nullopt, Rule::Then::nothing};
  const Steps build{.rule_commands = {}, .build = true};
  const Decision restart{To::act, {Effect::restart}};
  const Decision rebuild{To::act, {Effect::restart, build}};
  const Decision nothing{To::nothing};
  struct Row {
    const char* name;
    ChangeFacts facts;
    Decision expected;
  };
  // clang-format off
  const std::vector<Row> rows{
    {"a save", {}, restart},
    {"a save, with a build", {.has_build = true}, rebuild},
    {"a save, with a reload signal", {.has_reload_signal = true}, {To::act, {Effect::signal}}},
    {"an env file, with a reload signal", {.needs_new_process = true, .has_reload_signal = true}, restart},
    {"a library, whatever else is set", {.kind = Is::native_code, .rule = &silent, .has_build = true, .has_reload_signal = true}, restart},
    {"a rule's file", {.rule = &styles, .has_build = true}, {To::act, {Effect::none, Steps{{sass}}, true}}},
    {"a file that a rule silences", {.rule = &silent}, {To::act}},

    {"the child's own write", {.kind = Is::other_code, .author = Author::own_child}, {To::own_write}},
    {"another child's data", {.author = Author::other_child, .is_module = true}, nothing},
    {"another child's data that watch names", {.author = Author::other_child, .is_named = true}, restart},
    {"another child's code", {.kind = Is::other_code, .author = Author::other_child}, restart},
    {"another child's stylesheet", {.kind = Is::swappable, .author = Author::other_child}, {To::act, {.refresh = true}}},
    {"the build's write", {.author = Author::own_build, .has_build = true}, {To::product, {Effect::restart}}},
    {"another build's write", {.author = Author::other_build, .has_build = true}, restart},
    {"the executable, under a blind build", {.kind = Is::native_code, .was_during_build = true, .has_build = true}, {To::product, {Effect::restart}}},
    {"a bundle, under a blind build", {.is_watched_anyway = false, .child_has_old_version = true, .was_during_build = true, .has_build = true}, {To::product, {Effect::restart}}},
    {"a save during the build", {.was_during_build = true, .has_build = true}, rebuild},

    {"an input that nothing has loaded", {.is_watched_anyway = false}, nothing},
    {"an input of the child", {.is_watched_anyway = false, .child_has_old_version = true, .has_build = true, .build_is_seen = true}, restart},
    {"an input that a blind build may read", {.is_watched_anyway = false, .child_has_old_version = true, .has_build = true}, rebuild},
    {"a header of the build", {.kind = Is::compiled_source, .is_watched_anyway = false, .build_has_old_version = true, .has_build = true, .is_prebuilt = true}, {To::act, {Effect::revive, build}}},

    {"unread prose", {.is_unused = true, .has_build = true}, nothing},
    {"unread prose, touched", {.is_touch = true, .is_unused = true}, restart},
    {"unread prose that ext asks for", {.is_unused = true, .is_narrowed = true}, restart},
    {"a source of a prebuilt executable", {.kind = Is::compiled_source, .is_prebuilt = true}, {To::unbuilt_source}},
    {"one that watch asks for", {.kind = Is::compiled_source, .is_narrowed = true, .is_prebuilt = true}, restart},
    {"one that the child itself reads", {.kind = Is::compiled_source, .child_has_old_version = true, .is_prebuilt = true}, restart},
    {"a source whose build makes a library", {.kind = Is::compiled_source, .has_build = true, .build_makes_modules = true}, {To::act, {Effect::revive, build}}},
    {"a source whose build makes none", {.kind = Is::compiled_source, .has_build = true}, rebuild},
  };
  // clang-format on
  for (const Row& row : rows) CHECK_MESSAGE(decide(row.facts) == row.expected, std::string(row.name));
}

}  // namespace

}  // namespace reloader::testing
