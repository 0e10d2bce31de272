#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/settings.hpp"

namespace reloader {

// Each of these throws UsageError with a message that says what would be right.

/// "250ms", "2s", "1.5s", "1m".
Duration parse_duration(std::string_view text);
Duration parse_positive_duration(std::string_view text);
/// A signal that a child can be sent.
int parse_child_signal(std::string_view text);
/// "[HOST:]PORT", with an IPv6 host in brackets.
Endpoint parse_endpoint(std::string_view text);
Url parse_url(std::string_view text);
ReadySpec parse_ready(std::string_view text);
/// "py,html", ".py" or "*.py".
std::vector<std::string> parse_extensions(std::string_view text);
/// The position of `text` in a list such as "wait restart quit".
std::size_t parse_choice(std::string_view text, std::string_view choices);

/// `; did you mean "watch"?` for a candidate that is near to `word`. Empty if none is.
std::string suggest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace reloader
