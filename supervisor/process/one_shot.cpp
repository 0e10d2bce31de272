#include "supervisor/process/one_shot.hpp"

namespace reloader {

OneShot::OneShot(Host& host, const JobSpec& spec, Leftovers leftovers,
                 std::function<void(const Result&)> on_done)
    : job_(host, spec,
           {.on_exited =
                [this, leftovers](const ExitStatus&) {
                  if (cancelled_) return;
                  if (leftovers == Leftovers::kill) return job_.kill();
                  job_.let_go();
                },
            .on_gone =
                [this, on_done = std::move(on_done)] {
                  on_done({*job_.status(), job_.output(), cancelled_});
                }}) {}

void OneShot::cancel() {
  cancelled_ = true;
  job_.stop(SIGINT, 500ms);
}

void OneShot::kill() {
  cancelled_ = true;
  job_.kill();
}

}  // namespace reloader
