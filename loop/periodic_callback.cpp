#include "loop/periodic_callback.hpp"

#include <random>
#include <stdexcept>

namespace reloader {
namespace {

Duration jittered(Duration period, double jitter) {
  if (jitter == 0) return period;
  std::random_device source;
  const double factor = 1 + jitter * std::uniform_real_distribution(-0.5, 0.5)(source);
  return std::max<Duration>(std::chrono::duration_cast<Duration>(period * factor), 1ns);
}

}  // namespace

PeriodicCallback::PeriodicCallback(IOLoop& loop, Callback callback, Duration period, double jitter)
    : loop_(loop), callback_(std::move(callback)), period_(period), jitter_(jitter) {
  if (period <= 0s) throw std::invalid_argument("a periodic callback needs a positive period");
}

void PeriodicCallback::start() {
  running_ = true;
  next_ = loop_.time();
  schedule_next();
}

void PeriodicCallback::stop() {
  running_ = false;
  timer_.cancel();
}

void PeriodicCallback::run() {
  try {
    callback_();
  } catch (const std::exception& error) {
    loop_.handle_callback_exception(error);
  }
  // The callback may have stopped the series, or started it anew.
  if (running_ && !timer_.is_pending()) schedule_next();
}

void PeriodicCallback::schedule_next() {
  const Duration period = jittered(period_, jitter_);
  const TimePoint now = loop_.time();
  next_ += next_ <= now ? ((now - next_) / period + 1) * period : period;
  timer_.call_at(next_, [this] { run(); });
}

}  // namespace reloader
