#include "loop/net/iostream.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace reloader {

IOStream::IOStream(IOLoop& loop, Fd socket, Callback on_progress)
    : socket_(loop, std::move(socket), kRead, [this, on_progress = std::move(on_progress)](Interest events) {
        if (events.read) fill();
        flush();
        on_progress();
      }) {}

void IOStream::consume(std::size_t count) {
  input_.erase(0, count);
  update_interest();
}

void IOStream::write(std::string_view bytes) {
  const std::size_t sent = std::min(written_ahead_, bytes.size());
  written_ahead_ -= sent;
  if (!output_failed_) output_ += bytes.substr(sent);
}

void IOStream::write_ahead(std::string_view sure_start) {
  if (written_ahead_ < sure_start.size() && !output_failed_) output_ += sure_start[written_ahead_++];
  flush();
}

void IOStream::flush() {
  if (!output_.empty()) {
    const ssize_t count = ::send(fd(), output_.data(), output_.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      output_.erase(0, static_cast<std::size_t>(count));
      has_sent_ = true;
    } else if (errno != EAGAIN) {
      output_.clear();
      output_failed_ = true;
    }
  }
  if (output_.empty() && std::exchange(output_ending_, false)) ::shutdown(fd(), SHUT_WR);
  update_interest();
}

void IOStream::end_output() {
  output_ending_ = true;
  flush();
}

void IOStream::fill() {
  std::array<char, kBufferLimit / 2> block;
  const ssize_t count = ::recv(fd(), block.data(), block.size(), 0);
  if (count > 0) {
    input_.append(block.data(), static_cast<std::size_t>(count));
  } else if (count == 0 || errno != EAGAIN) {
    input_ended_ = true;
    was_reset_ = count < 0;
  }
}

void IOStream::update_interest() {
  socket_.wait_for({.read = !input_ended_ && input_.size() < kBufferLimit, .write = !output_.empty()});
}

}  // namespace reloader
