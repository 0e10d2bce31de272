#include "supervisor/service/builder.hpp"

#include <algorithm>

namespace reloader {

void Builder::owe_task(const Command& command) {
  if (std::ranges::count(tasks_, command) == 0) tasks_.push_back(command);
}

void Builder::start() {
  if (tasks_.empty() && !build_) return nothing_to_do_.call_later(0s, [this] { handlers_.on_done({}); });
  run_next();
}

void Builder::cancel() {
  if (running_) running_->cancel();
}

void Builder::kill() {
  if (running_) running_->kill();
}

void Builder::run_next() {
  const Command command = tasks_.empty() ? *build_ : tasks_.front();
  handlers_.on_step(command);
  running_.emplace(host_, handlers_.make_spec(command), leftovers_,
                   [this, command](const Task::Result& result) { on_step_done(command, result); });
}

void Builder::on_step_done(const Command& command, const Task::Result& result) {
  running_.reset();
  if (result.cancelled || !result.status.succeeded()) return handlers_.on_done(result);
  std::erase(tasks_, command);
  if (build_ == command) build_.reset();
  if (tasks_.empty() && !build_) return handlers_.on_done(result);
  run_next();
}

}  // namespace reloader
