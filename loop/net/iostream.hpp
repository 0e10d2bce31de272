#pragma once

#include <string>
#include <string_view>

#include "loop/handles.hpp"

namespace reloader {

/// A buffered, non-blocking socket. It calls `on_progress` after it has read, written or failed; the
/// owner then looks at its state, and may destroy it. Reading pauses while kBufferLimit bytes lie unconsumed.
class IOStream {
 public:
  static constexpr std::size_t kBufferLimit = std::size_t{128} * 1024;

  IOStream(IOLoop& loop, Fd socket, Callback on_progress);

  int fd() const { return socket_.get(); }
  std::string_view input() const { return input_; }
  void consume(std::size_t count);
  /// Nothing will be added to input().
  bool input_ended() const { return input_ended_; }
  /// The input ended in an error, not in an orderly close.
  bool was_reset() const { return was_reset_; }

  /// Queues bytes. They go out at flush(), or are dropped once writing has failed.
  void write(std::string_view bytes);
  /// Sends now one more byte of what is sure to be written next, which write() then leaves out.
  void write_ahead(std::string_view sure_start);
  void flush();
  /// Half-closes once the queue is empty.
  void end_output();
  std::size_t backlog() const { return output_.size(); }
  bool is_congested() const { return backlog() >= kBufferLimit; }
  bool output_failed() const { return output_failed_; }
  bool has_sent() const { return has_sent_; }

 private:
  void fill();
  void update_interest();

  std::string input_;
  std::string output_;
  std::size_t written_ahead_ = 0;
  bool input_ended_ = false;
  bool was_reset_ = false;
  bool output_ending_ = false;
  bool output_failed_ = false;
  bool has_sent_ = false;
  WatchedFd socket_;
};

}  // namespace reloader
