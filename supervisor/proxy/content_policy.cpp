#include "supervisor/proxy/content_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "loop/base/text.hpp"
#include "supervisor/proxy/pages.hpp"

namespace reloader {
namespace {

using Directive = std::vector<std::string>;  // Its name, then its sources.

/// Adds a source to the first of `names` that the policy has. What was left to default-src gets a directive
/// of its own, so that images and the like gain nothing.
void widen(std::vector<Directive>& policy, std::string_view names,
           const std::function<std::string(const Directive&)>& source_for) {
  std::string_view own_name;
  for (const std::string_view name : split(names, " ")) {
    auto found = std::ranges::find_if(
        policy, [&](const Directive& directive) { return lowercase(directive.front()) == name; });
    if (found == policy.end()) {
      own_name = name;
      continue;
    }
    if (name == "default-src") {
      found = policy.insert(policy.end(), Directive(*found));
      found->front() = own_name;
    }
    std::erase_if(*found, [](const std::string& source) { return lowercase(source) == "'none'"; });
    if (std::string source = source_for(*found); std::ranges::count(*found, source) == 0)
      found->push_back(std::move(source));
    return;
  }
}

}  // namespace

std::string allow_live_reload(std::string_view policies, std::string_view host, std::string_view nonce) {
  const bool host_can_be_named = !host.starts_with('[');  // The syntax has no IPv6 addresses.
  std::vector<std::string> widened;
  for (const std::string_view text : split(policies, ",")) {
    std::vector<Directive> policy;
    for (const std::string_view directive : split(text, ";")) {
      if (const auto words = split(directive, " \t"); !words.empty())
        policy.emplace_back(words.begin(), words.end());
    }
    const std::string script = host_can_be_named ? fmt::format("{}{}", host, pages::kScriptPath) : "'self'";
    widen(policy, "worker-src child-src script-src default-src",
          [&](const Directive&) { return std::string(script); });
    widen(policy, "script-src-elem script-src default-src", [&](const Directive& directive) {
      // A nonce would switch 'unsafe-inline' off; 'strict-dynamic' accepts nothing else.
      const std::string sources = lowercase(join(directive, " "));
      if (!contains(sources, "'unsafe-inline'") || contains(sources, "'strict-dynamic'"))
        return fmt::format("'nonce-{}'", nonce);
      return std::string(script);
    });
    widen(policy, "connect-src default-src", [&](const Directive&) {
      return host_can_be_named ? fmt::format("ws://{}{}", host, pages::kEventsPath) : "'self'";
    });
    std::vector<std::string> directives;
    std::ranges::transform(policy, std::back_inserter(directives),
                           [](const Directive& directive) { return join(directive, " "); });
    widened.push_back(join(directives, "; "));
  }
  return join(widened, ", ");
}

}  // namespace reloader
