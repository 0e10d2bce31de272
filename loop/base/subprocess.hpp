#pragma once

#include <optional>
#include <string>
#include <vector>

namespace reloader {

enum class Streams { output, output_and_errors };

/// Runs a quick helper program to its end, blocking the loop, and gives what it has printed. Nothing if it
/// could not be run, or was killed: because it took two seconds, or this process was told to end meanwhile.
std::optional<std::string> output_of(std::vector<std::string> argv, Streams streams = Streams::output);

/// The array that execve wants. It points into `strings`.
std::vector<char*> pointers_to(std::vector<std::string>& strings);

}  // namespace reloader
