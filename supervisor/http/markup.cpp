#include "supervisor/http/markup.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include "loop/base/text.hpp"
#include "supervisor/terminal/escapes.hpp"

namespace reloader {

std::string escape_markup(std::string_view bytes) {
  const std::string valid = boost::locale::conv::utf_to_utf<char>(plain_text(bytes));
  std::string escaped;
  for (std::string_view rest = valid; !rest.empty();) {
    const char c = rest.front();
    std::size_t length = 1;
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {  // XML forbids these two.
      length = 3;
    } else if (contains("&<>\"'", {&c, 1})) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else if (!is_control(c) || c == '\n' || c == '\t') {
      escaped += c;
    }
    rest.remove_prefix(length);
  }
  return escaped;
}

}  // namespace reloader
