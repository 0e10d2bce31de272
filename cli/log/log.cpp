#include "cli/log/log.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <array>

#include "cli/log/messages.hpp"

namespace reloader {
namespace {

/// spdlog's own sinks would block the loop when nobody reads stderr.
class OutletSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit OutletSink(Outlet& outlet) : outlet_(outlet) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t formatted;
    formatter_->format(message, formatted);
    std::string line(formatted.data(), formatted.size());
    if (message.color_range_end > message.color_range_start && wants_colour(outlet_)) {
      line.insert(message.color_range_end, "\x1b[m");
      line.insert(message.color_range_start, colour_of(message.level));
    }
    outlet_.write(this, {}, line);
  }

  void flush_() override {}

  static const char* colour_of(spdlog::level::level_enum level) {
    switch (level) {
      case spdlog::level::err: return "\x1b[1;31m";
      case spdlog::level::warn: return "\x1b[1;33m";
      case spdlog::level::info: return "\x1b[1;32m";
      default: return "\x1b[2m";
    }
  }

  Outlet& outlet_;
};

}  // namespace

Log::Log(Console& console, const ProcessSettings& settings, bool is_watching)
    : console_(console),
      is_watching_(is_watching),
      logger_(std::make_shared<spdlog::logger>("reloader", std::make_shared<OutletSink>(console.err()))) {
  configure(settings);
}

void Log::configure(const ProcessSettings& settings) {
  settings_ = settings;
  logger_->set_pattern(settings.json_log ? "%v" : "%^%n:%$ %v", spdlog::pattern_time_type::utc);
  const bool says_all = settings.verbose || (settings.json_log && !settings.quiet);
  logger_->set_level(says_all         ? spdlog::level::debug
                     : settings.quiet ? spdlog::level::warn
                                      : spdlog::level::info);
}

void Log::clear_screen() {
  if (console_.out().is_terminal()) console_.out().write(nullptr, {}, "\x1b[H\x1b[2J\x1b[3J");
}

void Log::observe(const Event& event) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  if (!is_news(event)) return;
  const auto* change = std::get_if<event::Changed>(&event.what);
  if (change != nullptr && change->action != event::Changed::Action::refresh && settings_.clear)
    clear_screen();
  const Message message = describe(event, is_watching_);
  const std::string line = settings_.json_log ? to_json(event, message) : to_text(event, message);
  const bool is_failure =
      message.level == event::Notice::Level::error ||
      (std::holds_alternative<event::NotReady>(event.what) && message.level != event::Notice::Level::detail);
  if (settings_.bell && is_failure && (!settings_.json_log || console_.err().is_terminal()))
    console_.err().write(nullptr, {}, "\a");
  logger_->log(kLevels.at(static_cast<std::size_t>(message.level)), spdlog::string_view_t(line));
}

}  // namespace reloader
