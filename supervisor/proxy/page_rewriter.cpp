#include "supervisor/proxy/page_rewriter.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <utility>

#include "loop/base/fd.hpp"
#include "loop/base/text.hpp"

namespace reloader {
namespace {

constexpr std::size_t kMostHeldBack = 65536;

/// The doctype, comments and opening tags that must stay ahead of the script.
struct Prelude {
  std::size_t end = 0;
  bool is_page = false;
  bool is_complete = false;  ///< More text would not move the end.
};

Prelude scan_prelude(std::string_view text) {
  Prelude prelude{.end = text.starts_with("\xEF\xBB\xBF") ? 3U : 0U};
  while (true) {
    const std::size_t start = text.find_first_not_of(" \t\r\n\f", prelude.end);
    if (start == std::string_view::npos) return prelude;
    const std::string_view rest = text.substr(start);
    const std::size_t name_end = rest.find_first_of(" \t\r\n\f/>");
    const bool is_comment = rest.starts_with("<!--");
    if (name_end == std::string_view::npos && !is_comment) return prelude;
    const std::string name = is_comment ? "" : lowercase(rest.substr(0, name_end));
    prelude.is_page = prelude.is_page || is_one_of(name, "<!doctype <html <head <body");
    prelude.is_complete = !is_comment && !is_one_of(name, "<?xml <!doctype <html <head");
    if (prelude.is_complete) return prelude;

    std::size_t close = is_comment ? rest.find("-->") : rest.find_first_of("\"'>");
    while (!is_comment && close != std::string_view::npos && rest[close] != '>') {
      close = rest.find(rest[close], close + 1);
      if (close != std::string_view::npos) close = rest.find_first_of("\"'>", close + 1);
    }
    if (close == std::string_view::npos) return prelude;
    prelude.end = start + close + (is_comment ? 3 : 1);
    prelude.is_complete = name == "<head";
    if (prelude.is_complete) return prelude;
  }
}

}  // namespace

/// For servers that compress although they were asked not to.
class PageRewriter::Inflater : Immovable {
 public:
  Inflater() { ::inflateInit2(&stream_, MAX_WBITS + 32); }  // The 32 accepts a gzip or a zlib header.
  ~Inflater() { ::inflateEnd(&stream_); }

  std::string inflate(std::string_view bytes) {
    std::string text;
    std::array<char, 16384> block;
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    for (int result = Z_OK; result == Z_OK;) {
      stream_.next_out = reinterpret_cast<Bytef*>(block.data());
      stream_.avail_out = static_cast<uInt>(block.size());
      result = ::inflate(&stream_, Z_NO_FLUSH);
      text.append(block.data(), block.size() - stream_.avail_out);
      if (result == Z_STREAM_END) result = ::inflateReset(&stream_);
    }
    return text;
  }

 private:
  z_stream stream_{};
};

bool PageRewriter::applies_to(const HttpHead& response) {
  return response.media_type() == "text/html" && response.status != 206 && response.status / 100 != 3 &&
         !contains(lowercase(response.get("content-disposition").value_or("")), "attachment") &&
         is_one_of(lowercase(response.get("content-encoding").value_or("identity")), "identity gzip deflate");
}

PageRewriter::PageRewriter(const HttpHead& response, std::string tag, bool is_navigation)
    : tag_(std::move(tag)), is_navigation_(is_navigation) {
  if (response.get("content-encoding") && !response.lists("content-encoding", "identity"))
    inflater_ = std::make_unique<Inflater>();
}

PageRewriter::~PageRewriter() = default;

std::string PageRewriter::feed(std::string_view content, bool is_last) {
  if (injects_) return *injects_ && inflater_ ? inflater_->inflate(content) : std::string(content);
  original_ += content;
  text_ += inflater_ ? inflater_->inflate(content) : content;
  const Prelude prelude = scan_prelude(text_);
  if (!prelude.is_complete && !is_last && std::max(text_.size(), original_.size()) < kMostHeldBack) return {};

  const bool is_utf16 = text_.substr(0, 4).find('\0') != std::string::npos;
  injects_ = (prelude.is_page || is_navigation_) && !text_.empty() && !is_utf16;
  if (*injects_) original_ = text_.insert(prelude.end, tag_);
  text_ = {};
  return std::exchange(original_, {});
}

void PageRewriter::adjust(HttpHead& response) const {
  const auto length = parse_number<std::uint64_t>(response.get("content-length").value_or(""));
  for (const char* name : {"content-length", "content-encoding", "etag", "last-modified", "content-digest",
                           "repr-digest", "accept-ranges"}) {
    response.remove(name);
  }
  if (length && !inflater_) response.set("Content-Length", std::to_string(*length + tag_.size()));
  response.set("Cache-Control", "no-store");  // A kept copy would carry an old version, and reload for ever.
}

}  // namespace reloader
