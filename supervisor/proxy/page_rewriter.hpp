#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "supervisor/http/head.hpp"

namespace reloader {

/// Puts the live-reload script into an HTML page as it streams by. The script goes at the top: a page
/// need have no body tag, only its start has to be held back, and a policy in a meta tag comes too late to
/// block it.
class PageRewriter {
 public:
  /// Whether a response is worth a look.
  static bool applies_to(const HttpHead& response);

  /// `is_navigation` is whether the browser has said that it will show this as a page, tags or not.
  PageRewriter(const HttpHead& response, std::string tag, bool is_navigation);
  ~PageRewriter();

  /// Takes more content, and returns what can be sent on. That is nothing until is_decided().
  std::string feed(std::string_view content, bool is_last);

  bool is_decided() const { return injects_.has_value(); }
  /// If not, the content comes out as it went in.
  bool injects() const { return injects_.value_or(false); }
  /// Fits the head of a page that gets the script.
  void adjust(HttpHead& response) const;

 private:
  class Inflater;

  std::string tag_;
  bool is_navigation_;
  std::unique_ptr<Inflater> inflater_;
  std::string original_;
  std::string text_;
  std::optional<bool> injects_;
};

}  // namespace reloader
