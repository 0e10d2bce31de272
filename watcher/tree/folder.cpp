#include "watcher/tree/folder.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {

std::string View::path_of(std::string_view real) const {
  return join_path(top->path, below(real, top->real));
}

void Folder::set_views(std::vector<View> views, const Folder* parent) {
  const bool is_like_parent = parent != nullptr && std::ranges::equal(views, parent->views());
  views_ = is_like_parent ? parent->views_ : new Views(std::move(views));
}

bool Folder::shows_to(const Audience& audience, std::string_view name, bool is_folder) const {
  return std::ranges::any_of(views(), [&](const View& view) {
    return view.top->audience == &audience && shows(view, name, is_folder);
  });
}

bool Folder::shows_to_anyone(std::string_view name, bool is_folder) const {
  return std::ranges::any_of(views(), [&](const View& view) { return shows(view, name, is_folder); });
}

}  // namespace reloader
