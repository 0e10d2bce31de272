#include "tests/unit/support.hpp"

#include <filesystem>
#include <fstream>

#include "loop/base/text.hpp"

namespace reloader::testing {

namespace fs = std::filesystem;

Scratch::Scratch() : path_(fs::canonical(fs::temp_directory_path()) / ("reloader-unit-" + random_token())) {
  fs::create_directory(path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& content) const {
  const fs::path file = fs::path(path_) / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file) << content;
  return file;
}

}  // namespace reloader::testing
