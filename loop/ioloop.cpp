#include "loop/ioloop.hpp"

#include <unistd.h>

#include <algorithm>

namespace reloader {
namespace {

thread_local IOLoop* running_loop = nullptr;

}  // namespace

IOLoop::IOLoop(std::unique_ptr<Poller> poller)
    : handle_callback_exception([](const std::exception& error) {
        write_all(STDERR_FILENO, std::string("exception in a callback: ") + error.what() + '\n');
      }),
      poller_(std::move(poller)) {
  set_nonblocking(waker_.read.get());
  add_handler(waker_.read.get(), kRead, [this](Interest) { run_callbacks(); });
}

IOLoop::~IOLoop() {
  attachments_.clear();  // They still hold timers and handlers.
  if (running_loop == this) running_loop = nullptr;
}

IOLoop& IOLoop::instance() {
  static IOLoop loop;
  return loop;
}

IOLoop& IOLoop::current() {
  return running_loop != nullptr ? *running_loop : instance();
}

void IOLoop::add_handler(int fd, Interest interest, EventHandler handler) {
  if (interest != Interest{}) poller_->change(fd, {}, interest);
  handlers_[fd] = {interest, std::make_shared<EventHandler>(std::move(handler)), next_serial_++};
}

void IOLoop::update_handler(int fd, Interest interest) {
  const auto found = handlers_.find(fd);
  if (found == handlers_.end() || found->second.interest == interest) return;
  poller_->change(fd, found->second.interest, interest);
  found->second.interest = interest;
}

void IOLoop::remove_handler(int fd) {
  update_handler(fd, {});
  handlers_.erase(fd);
}

IOLoop::Timeout IOLoop::call_at(TimePoint deadline, Callback callback) {
  return timeouts_.emplace(Timeout(deadline, next_serial_++), std::move(callback)).first->first;
}

void IOLoop::add_callback(Callback callback) {
  const std::scoped_lock lock(callbacks_mutex_);
  if (callbacks_.empty()) write_all(waker_.write.get(), "!");
  callbacks_.push_back(std::move(callback));
}

void IOLoop::start() {
  IOLoop* const outer = std::exchange(running_loop, this);
  while (!stopping_) {
    run_handlers();
    run_timeouts();
  }
  stopping_ = false;
  running_loop = outer;
}

void IOLoop::run_guarded(const Callback& callback) const {
  try {
    callback();
  } catch (const std::exception& error) {
    handle_callback_exception(error);
  }
}

void IOLoop::run_callbacks() {
  std::vector<Callback> batch;
  {
    const std::scoped_lock lock(callbacks_mutex_);
    read_up_to(waker_.read.get(), 1);
    batch.swap(callbacks_);
  }
  for (const Callback& callback : batch) run_guarded(callback);
}

void IOLoop::run_timeouts() {
  // Timers added on the way wait for the next turn, so that they cannot starve the descriptors.
  const TimePoint now = time();
  const std::uint64_t first_new = next_serial_;
  while (!timeouts_.empty()) {
    const auto [deadline, serial] = timeouts_.begin()->first;
    if (deadline > now || serial >= first_new) break;
    run_guarded(timeouts_.extract(timeouts_.begin()).mapped());
  }
}

void IOLoop::run_handlers() {
  std::optional<Duration> timeout;
  if (!timeouts_.empty()) timeout = std::max<Duration>(timeouts_.begin()->first.first - time(), 0s);
  const std::uint64_t first_new = next_serial_;
  for (const auto& [fd, ready] : poller_->poll(timeout)) {
    // A newer registration belongs to another file that has reused the number.
    const auto found = handlers_.find(fd);
    if (found == handlers_.end() || found->second.serial >= first_new) continue;
    const Interest wanted = found->second.interest;
    const Interest events{.read = ready.read && wanted.read, .write = ready.write && wanted.write};
    const std::shared_ptr<EventHandler> handler = found->second.handler;
    if (events != Interest{}) run_guarded([&] { (*handler)(events); });
  }
}

}  // namespace reloader
