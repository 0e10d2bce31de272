#pragma once

namespace reloader {

/// Who has made a change, as one service sees it.
enum class Author { person, own_child, own_build, other_child, other_build };

}  // namespace reloader
