#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "loop/base/fd.hpp"
#include "loop/pollers/poller.hpp"

namespace reloader {

using Callback = std::function<void()>;

/// A level-triggered event loop after Tornado's. Only add_callback may be called from another thread.
/// Handlers and timers may remove themselves or each other; one that was removed is not called.
class IOLoop : Immovable {
 public:
  using EventHandler = std::function<void(Interest)>;
  /// A deadline, and a serial number that puts the first added first among equals.
  using Timeout = std::pair<TimePoint, std::uint64_t>;

  explicit IOLoop(std::unique_ptr<Poller> poller = make_poller());
  ~IOLoop();

  /// The process-wide loop, made at first use by any thread.
  static IOLoop& instance();
  /// The loop that runs on this thread, else instance().
  static IOLoop& current();

  void add_handler(int fd, Interest interest, EventHandler handler);
  void update_handler(int fd, Interest interest);
  /// Must come before the descriptor is closed.
  void remove_handler(int fd);

  Timeout call_at(TimePoint deadline, Callback callback);
  Timeout call_later(Duration delay, Callback callback) {
    return call_at(time() + delay, std::move(callback));
  }
  Timeout add_timeout(TimePoint deadline, Callback callback) {
    return call_at(deadline, std::move(callback));
  }
  Timeout add_timeout(Duration delay, Callback callback) { return call_later(delay, std::move(callback)); }
  /// Does nothing if the timeout has fired.
  void remove_timeout(const Timeout& timeout) { timeouts_.erase(timeout); }

  /// Runs `callback` on the loop's next turn.
  void add_callback(Callback callback);

  /// Runs until stop(). A stop that came first makes it return at once.
  void start();
  void stop() { stopping_ = true; }
  TimePoint time() const { return poller_->now(); }

  /// Keeps `state` alive for as long as the loop is.
  void attach(std::shared_ptr<void> state) { attachments_.push_back(std::move(state)); }

  /// Receives what a callback throws. The loop lives on.
  std::function<void(const std::exception&)> handle_callback_exception;

 private:
  struct Registration {
    Interest interest;
    std::shared_ptr<EventHandler> handler;
    std::uint64_t serial;
  };

  void run_guarded(const Callback& callback) const;
  void run_callbacks();
  void run_timeouts();
  void run_handlers();

  std::unique_ptr<Poller> poller_;
  std::map<int, Registration> handlers_;
  std::map<Timeout, Callback> timeouts_;
  std::uint64_t next_serial_ = 0;
  bool stopping_ = false;
  std::mutex callbacks_mutex_;
  std::vector<Callback> callbacks_;
  Pipe waker_ = make_pipe();
  std::vector<std::shared_ptr<void>> attachments_;
};

}  // namespace reloader
