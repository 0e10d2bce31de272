#include "supervisor/ready/own_reloader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "loop/base/path.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

struct SelfReloading {
  std::string_view programs;
  std::string_view signs;  ///< One of these words must follow, if there are any.
  std::string_view unless;
  std::string_view cure;
};

constexpr std::string_view kLeaveItAlone = "add -w package.json, so that reloader restarts it only for that";

// clang-format off
constexpr std::array kSelfReloading = std::to_array<SelfReloading>({
  {"runserver runserver_plus", "", "--noreload", "add --noreload"},
  {"uvicorn gunicorn hypercorn granian", "--reload", "", "remove --reload"},
  {"fastapi", "dev", "--no-reload", "add --no-reload"},
  {"flask", "--debug --reload", "--no-reload", "add --no-reload"},
  {"tsx", "watch --watch", "", "remove \"watch\""},
  {"nodemon", "", "", "run node in its place"},
  {"ts-node-dev tsnd", "", "", "run ts-node in its place"},
  {"nest", "--watch -w", "", "remove --watch"},
  {"vite", "", "build preview", kLeaveItAlone},
  {"next nuxt nuxi astro", "dev", "", kLeaveItAlone},
  {"tsc esbuild tailwindcss sass webpack rollup", "", "", ""},  // Their --watch compiles, and restarts nothing.
  {"node bun deno", "--watch --hot", "", "remove --watch or --hot"},
});
// clang-format on

}  // namespace

std::optional<std::string> advice_on_own_reloader(const std::vector<std::string_view>& words,
                                                  std::string_view environment, bool is_narrowed) {
  const auto advise = [](std::string_view program, std::string_view cure) {
    return fmt::format("{} has a reloader of its own; {}", program, cure);
  };
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](std::string_view word) { return is_one_of(word, list); });
  };
  const auto stem_of = [](std::string_view word) {
    return name_of(word).substr(0, name_of(word).find(".js"));
  };
  // A shell or npm only passes the words on, to a process that is looked at too.
  if (words.empty() || is_one_of(name_of(words.front()), "sh bash dash npm npx pnpm yarn"))
    return std::nullopt;
  for (const SelfReloading& known : kSelfReloading) {
    const auto found = std::ranges::find_if(
        words, [&](std::string_view word) { return is_one_of(stem_of(word), known.programs); });
    if (found == words.end()) continue;
    const bool is_cured =
        has(known.unless) || known.cure.empty() || (is_narrowed && known.cure == kLeaveItAlone);
    if (!is_cured && (known.signs.empty() || has(known.signs))) return advise(stem_of(*found), known.cure);
    break;
  }
  return contains(environment, "WERKZEUG_RUN_MAIN=true")
             ? std::optional(advise("Flask", "pass use_reloader=False to app.run"))
             : std::nullopt;
}

}  // namespace reloader
