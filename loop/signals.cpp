#include "loop/signals.hpp"

namespace reloader {

SignalHandler::SignalHandler(IOLoop& loop, const std::vector<int>& signals,
                             std::function<void(const ReceivedSignal&)> on_signal)
    : fd_(loop, open_signal_source(signals), kRead, [this, on_signal = std::move(on_signal)](Interest) {
        while (const auto signal = read_signal(fd_.get())) on_signal(*signal);
      }) {}

}  // namespace reloader
