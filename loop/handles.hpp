#pragma once

#include <optional>

#include "loop/ioloop.hpp"

namespace reloader {

/// Owns at most one timeout. Its callback may restart or destroy it.
class Timer : Immovable {
 public:
  explicit Timer(IOLoop& loop) : loop_(loop) {}
  ~Timer() { cancel(); }

  void call_at(TimePoint deadline, Callback callback) {
    cancel();
    timeout_ = loop_.call_at(deadline, [this, callback = std::move(callback)] {
      timeout_.reset();
      callback();
    });
  }
  void call_later(Duration delay, Callback callback) { call_at(loop_.time() + delay, std::move(callback)); }
  void cancel() {
    if (timeout_) loop_.remove_timeout(*timeout_);
    timeout_.reset();
  }
  bool is_pending() const { return timeout_.has_value(); }

 private:
  IOLoop& loop_;
  std::optional<IOLoop::Timeout> timeout_;
};

/// Owns a descriptor together with its handler. The handler may destroy it.
class WatchedFd : Immovable {
 public:
  WatchedFd(IOLoop& loop, Fd fd, Interest interest, IOLoop::EventHandler handler)
      : loop_(loop), fd_(std::move(fd)) {
    loop_.add_handler(fd_.get(), interest, std::move(handler));
  }
  ~WatchedFd() { loop_.remove_handler(fd_.get()); }

  int get() const { return fd_.get(); }
  void wait_for(Interest interest) { loop_.update_handler(fd_.get(), interest); }

 private:
  IOLoop& loop_;
  Fd fd_;
};

}  // namespace reloader
