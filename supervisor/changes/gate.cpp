#include "supervisor/changes/gate.hpp"

#include <unistd.h>

#include <algorithm>

#include "supervisor/access/declared_inputs.hpp"

namespace reloader {

using lifecycle::Calm;

Gate::Gate(IOLoop& loop, const ServiceSettings& settings, const Subscription& subscription,
           Authorship& authorship, std::function<std::vector<pid_t>()> processes)
    : loop_(loop),
      settings_(settings),
      subscription_(subscription),
      authorship_(authorship),
      processes_(std::move(processes)),
      settle_(settings.debounce) {
  if (const auto tree = find_work_tree(settings.trees.project_root))
    index_lock_ = tree->git_folder + "/index.lock";
}

Calm Gate::assess(bool to_start) {
  const TimePoint now = loop_.time();
  if (!obstacle_) obstructed_since_ = now;
  obstacle_ = to_start ? find_obstacle() : std::nullopt;
  const bool is_patient = now < std::max(settle_.overdue_at(), patient_since_ + Settle::kLongestWait);
  if (obstacle_ || (is_patient && has_open_questions())) return Calm::unsettled;
  if (index_lock_ && git_is_busy(*index_lock_, now - settle_.last_change())) return Calm::unsettled;
  if (now >= settle_.quiet_at()) return Calm::settled;
  return settle_.is_lone_save() ? Calm::nearly : Calm::unsettled;
}

TimePoint Gate::next_assessment() const {
  const TimePoint now = loop_.time();
  if (settle_.quiet_at() > now) return settle_.quiet_at();
  const Duration held_for = now - std::max(settle_.last_change(), patient_since_);
  return now + std::clamp<Duration>(held_for / 10, 250us, 100ms);
}

bool Gate::has_open_questions() {
  return subscription_.is_unsettled([this](const OpenQuestion& question) {
    if (question.age >= Settle::kLongestWait) return false;
    if (!question.being_written) return true;
    const auto is_a_log = [&] { return authorship_.author_of(question.real) == Authorship::Author::child; };
    if (!is_a_log() && loop_.time() - looked_at_writers_ > 50ms) {
      looked_at_writers_ = loop_.time();
      authorship_.claim_open_files(processes_(), false);
      authorship_.claim_piped_output();
    }
    return !is_a_log();
  });
}

std::optional<std::string> Gate::obstacle() const {
  return loop_.time() - obstructed_since_ >= 200ms ? obstacle_ : std::nullopt;
}

std::optional<std::string> Gate::find_obstacle() const {
  try {
    if (!settings_.child.env_files.empty()) settings_.child.environment();
  } catch (const UsageError& error) {
    return error.what();
  }
  const auto executable = executable_of(settings_.child);
  if (!executable || ::access(executable->c_str(), X_OK) == 0) return std::nullopt;
  const int error = errno;
  const std::string program = *settings_.child.command.program();
  return error == ENOENT ? program + " is missing" : explain_exec_error(program, *executable, error);
}

}  // namespace reloader
