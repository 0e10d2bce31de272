#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "loop/handles.hpp"

namespace reloader {

/// One of our standard streams, written without ever blocking the loop.
class Outlet : Immovable {
 public:
  Outlet(IOLoop& loop, int fd);

  /// Writes on behalf of `author`, with `prefix` before each line. A line that another author has left
  /// unfinished is ended first. Once far too much is waiting, text is dropped.
  void write(const void* author, std::string_view prefix, std::string_view text);

  int fd() const { return fd_.get(); }
  bool is_terminal() const { return is_terminal_; }
  /// Whether those who can wait should.
  bool is_congested() const;
  /// Calls `resume` once, when all has been written. An empty one withdraws the request.
  void when_drained(const void* author, Callback resume);
  bool is_drained() const { return queue_.empty(); }

 private:
  void flush();

  bool is_terminal_;
  bool is_socket_;
  std::string queue_;
  const void* open_line_ = nullptr;
  std::map<const void*, Callback> waiting_;
  WatchedFd fd_;
};

/// Our stdout and stderr. Where they are one file they are one Outlet, which keeps their order.
class Console {
 public:
  explicit Console(IOLoop& loop);

  Outlet& out() { return out_; }
  Outlet& err() { return err_ ? *err_ : out_; }

 private:
  Outlet out_;
  std::optional<Outlet> err_;
};

/// Whether colour is welcome on an outlet.
bool wants_colour(const Outlet& outlet);

}  // namespace reloader
