#pragma once

#include <csignal>
#include <vector>

#include "loop/base/signal_source.hpp"
#include "loop/handles.hpp"

namespace reloader {

/// Delivers signals as loop callbacks.
class SignalHandler {
 public:
  SignalHandler(IOLoop& loop, const std::vector<int>& signals,
                std::function<void(const ReceivedSignal&)> on_signal);

 private:
  WatchedFd fd_;
};

}  // namespace reloader
