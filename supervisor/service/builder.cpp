#include "supervisor/service/builder.hpp"

namespace reloader {

void Builder::start(std::vector<Command> commands) {
  commands_ = std::move(commands);
  done_ = 0;
  if (commands_.empty()) return nothing_to_do_.call_later(0s, [this] { handlers_.on_done({}, 0); });
  run_next();
}

void Builder::cancel() {
  if (running_) running_->cancel();
}

void Builder::kill() {
  if (running_) running_->kill();
}

void Builder::run_next() {
  const Command& command = commands_.at(done_);
  handlers_.on_step(command);
  running_.emplace(host_, handlers_.make_spec(command), leftovers_,
                   [this](const OneShot::Result& result) { on_step_done(result); });
}

void Builder::on_step_done(const OneShot::Result& result) {
  running_.reset();
  if (result.cancelled || !result.status.succeeded() || ++done_ == commands_.size())
    return handlers_.on_done(result, done_);
  run_next();
}

}  // namespace reloader
