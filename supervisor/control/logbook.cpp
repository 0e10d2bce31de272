#include "supervisor/control/logbook.hpp"

#include <algorithm>
#include <utility>

namespace reloader::control {

void Logbook::add(const Entry& entry) {
  const auto size_of = [](const Entry& each) { return each.bytes.size() + sizeof each; };
  Shelf& shelf = shelves_[entry.service];
  const bool goes_on = !shelf.entries.empty() && shelf.entries.back().first == serial_ && !entry.is_ours &&
                       !shelf.entries.back().second.is_ours &&
                       shelf.entries.back().second.bytes.size() < 4096;
  if (goes_on) {
    shelf.entries.back().second.bytes += entry.bytes;
  } else {
    shelf.entries.emplace_back(++serial_, entry);
  }
  for (shelf.size += goes_on ? entry.bytes.size() : size_of(entry); shelf.size > kKeptOfEach;
       shelf.entries.pop_front())
    shelf.size -= size_of(shelf.entries.front().second);
}

std::string Logbook::text(LogWriter& writer, const std::function<bool(const Entry&)>& is_wanted) const {
  std::map<std::uint64_t, const Entry*> by_serial;
  for (const auto& [service, shelf] : shelves_) {
    for (const auto& [serial, entry] : shelf.entries) by_serial[serial] = &entry;
  }
  std::string text;
  for (const auto& [serial, entry] : by_serial) {
    if (is_wanted(*entry)) text += writer.write(*entry);
  }
  return text;
}

std::string LogWriter::write(const Logbook::Entry& entry) {
  const bool goes_on = open_line_ == entry.service && !entry.is_ours;
  std::string text = open_line_ && !goes_on ? "\n" : "";
  open_line_ = entry.bytes.ends_with('\n') ? std::nullopt : std::optional(entry.service);
  if (!with_names_ || entry.is_ours) return text + entry.bytes;
  bool is_line_start = !goes_on;
  for (const char c : entry.bytes) {
    if (std::exchange(is_line_start, c == '\n')) text.append(entry.service) += " | ";
    text += c;
  }
  return text;
}

}  // namespace reloader::control
