#include "cli/commands/session.hpp"

#include <algorithm>
#include <csignal>

#include "supervisor/process/relay.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;

std::vector<int> handled_signals() {
  std::vector<int> signals{SIGINT, SIGTERM, SIGUSR1};
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) signals.push_back(SIGHUP);  // Not under nohup.
  return signals;
}

}  // namespace

autoreload::Options watch_options(const ProcessSettings& settings) {
  autoreload::Options options;
  options.check_time = settings.interval.value_or(options.check_time);
  options.use_events = !settings.poll;
  return options;
}

Session::Session(const ProcessSettings& settings, bool is_watching, bool is_detached)
    : host_(settings.backend, is_detached),
      log_(host_.console, settings, is_watching),
      watch_options_(watch_options(settings)),
      supervisor_(host_, is_watching),
      signals_(host_.loop, handled_signals(), [this, is_watching](const ReceivedSignal& signal) {
        if (signal.number != SIGUSR1) return on_signal(signal.number, signal.sender);
        if (is_watching) supervisor_.restart({}, "got SIGUSR1");
      }) {
  host_.loop.handle_callback_exception = [this](const std::exception& error) {
    supervisor_.notify(Level::error, error.what());
  };
  host_.terminal.on_interrupt = [this](int signal) {
    if (std::ranges::count(handled_signals(), signal) > 0) on_signal(signal, 0);
  };
  supervisor_.on_finished = [this] { host_.loop.stop(); };
  watch_options_.on_problem = [this](const WatchProblem& problem) { on_watch_problem(problem); };
  observer_ = supervisor_.add_observer([this](const Event& event) {
    log_.observe(event);
    has_started_ = has_started_ || event.generation > 0;
  });
}

void Session::run() {
  host_.loop.start();
  slow_stop_.cancel();
}

int Session::finish() {
  draining_ = true;
  // Someone who has asked us to end is not kept waiting by a reader that has stalled.
  Timer patience(host_.loop);
  for (Outlet* outlet : {&host_.console.out(), &host_.console.err()}) {
    if (outlet->is_drained()) continue;
    if (interrupted_by_ != 0) patience.call_later(100ms, [this] { host_.loop.stop(); });
    outlet->when_drained(this, [this] { host_.loop.stop(); });
    host_.loop.start();
    outlet->when_drained(this, {});
  }
  leave_relay_for(host_.stray_captures);
  return interrupted_by_ != 0 ? -interrupted_by_ : exit_code_.value_or(0);
}

void Session::on_signal(int signal, pid_t sender) {
  // A parent such as npm passes on its own copy of a Ctrl-C.
  if (interrupted_by_ != 0 && sender != first_sender_ && host_.loop.time() - interrupted_at_ < 1s) return;
  if (draining_) {
    interrupted_by_ = signal;
    host_.loop.stop();
  } else if (interrupted_by_ == 0) {
    interrupted_by_ = signal;
    first_sender_ = sender;
    interrupted_at_ = host_.loop.time();
    on_interrupt(signal);
    supervisor_.shut_down();
    if (signal == SIGINT)
      slow_stop_.call_later(
          1s, [this] { supervisor_.notify(Level::info, "still stopping; Ctrl-C again kills"); });
  } else if (signal == SIGINT) {
    supervisor_.kill();
  }
}

void Session::on_watch_problem(const WatchProblem& problem) {
  supervisor_.notify(problem.fatal ? Level::error : Level::warning, problem.text);
  if (!problem.fatal) return;
  set_exit_code(has_started_ ? 1 : 2);
  supervisor_.shut_down();
}

}  // namespace reloader
