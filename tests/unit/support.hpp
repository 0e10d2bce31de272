#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <memory>
#include <ostream>
#include <string>

#include "loop/handles.hpp"

namespace reloader::testing {

/// A real poller under a clock that jumps to each deadline, so that no test waits.
class JumpingPoller final : public Poller {
 public:
  /// `now` must outlive the poller. A test may move it on.
  JumpingPoller(TimePoint& now, std::optional<Backend> backend) : now_(now), real_(make_poller(backend)) {}

  void change(int fd, Interest before, Interest after) override { real_->change(fd, before, after); }
  TimePoint now() const override { return now_; }
  std::vector<Ready> poll(std::optional<Duration> timeout) override {
    std::vector<Ready> ready = real_->poll(0s);
    if (ready.empty()) now_ += timeout.value_or(0s);
    return ready;
  }

 private:
  TimePoint& now_;
  std::unique_ptr<Poller> real_;
};

struct FakeTime {
  explicit FakeTime(std::optional<Backend> backend = std::nullopt)
      : loop(std::make_unique<JumpingPoller>(now, backend)) {}

  void run_for(Duration duration) {
    loop.call_later(duration, [this] { loop.stop(); });
    loop.start();
  }

  TimePoint now{1000s};
  IOLoop loop;
};

/// Runs the rest of a test once for each back end.
inline Backend each_backend() {
  Backend backend = Backend::select;
  for (const Backend built : built_backends()) {
    SUBCASE(name_of(built).data()) {
      backend = built;
    }
  }
  return backend;
}

/// A real folder that is removed afterwards.
class Scratch : Immovable {
 public:
  Scratch();
  ~Scratch();

  const std::string& path() const { return path_; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& content) const;

 private:
  std::string path_;
};

}  // namespace reloader::testing
