#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace reloader::control {

class LogWriter;

/// The latest output of each service, and reloader's own lines among it, in the order in which they came.
class Logbook {
 public:
  static constexpr std::size_t kKeptOfEach = std::size_t{256} << 10;

  struct Entry {
    std::string service;  ///< Empty for a line that concerns all.
    std::string bytes;
    bool is_ours;
  };

  void add(const Entry& entry);
  /// The wanted entries, oldest first.
  std::string text(LogWriter& writer, const std::function<bool(const Entry&)>& is_wanted) const;

 private:
  struct Shelf {
    std::deque<std::pair<std::uint64_t, Entry>> entries;
    std::size_t size = 0;
  };

  std::map<std::string, Shelf> shelves_;
  std::uint64_t serial_ = 0;
};

/// Makes one text of entries, with the service's name before each line if that is wanted.
class LogWriter {
 public:
  explicit LogWriter(bool with_names) : with_names_(with_names) {}
  std::string write(const Logbook::Entry& entry);

 private:
  bool with_names_;
  std::optional<std::string> open_line_;  ///< Of that service.
};

}  // namespace reloader::control
