#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/event.hpp"

/// A control connection carries one request, "VERB [OPERAND]\n", and one reply, a line of JSON. For logs,
/// follow and attach, output follows that; and after attach the client sends frames.
namespace reloader::control {

inline constexpr std::size_t kLongestRequest = 65536;

enum class Verb { status, restart, wait, stop, ls, explain, pause, resume, logs, follow, attach };

struct Request {
  Verb verb;
  std::string operand;  ///< A service; or for `explain` a path.
};

std::string format_request(const Request& request);
std::optional<Request> parse_request(std::string_view line);

/// What an attached terminal sends: a kind, a length of one byte, and that many bytes.
struct Frame {
  enum class Kind : char { keys = 'k', size = 's' };
  Kind kind;
  std::string bytes;  ///< For a size, a winsize.
};

std::string format_frames(Frame::Kind kind, std::string_view bytes);
/// Nothing until a whole one is there. It has taken two bytes more than its own.
std::optional<Frame> parse_frame(std::string_view input);

/// One service in a reply.
struct ServiceReport {
  std::string service;
  std::string state;
  bool current;  ///< The latest code is running and ready.
  int generation;
  std::optional<int> pid;
  std::optional<int> port;
  std::string cause;
  std::string result;
  std::string output;  ///< Of what has failed; or the answer to `ls` or `explain`, an item to a line.

  static ServiceReport from(const Status& status);
};

/// A JSON array of the services that the request was about. It is also what `status --json` prints.
std::string format_reply(const std::vector<ServiceReport>& reports);
std::optional<std::vector<ServiceReport>> parse_reply(std::string_view text);

}  // namespace reloader::control
