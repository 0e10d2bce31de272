#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loop/base/time.hpp"

namespace reloader {

/// One step of a smoke run.
struct SmokeStep {
  std::string name;
  Duration elapsed{};
  std::optional<std::string> failure = {};
  std::string output = {};
};

/// Valid XML, whatever bytes the steps hold.
std::string to_junit(const std::string& suite, const std::vector<SmokeStep>& steps);

}  // namespace reloader
