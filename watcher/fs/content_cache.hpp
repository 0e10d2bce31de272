#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "watcher/fs/stamp.hpp"

namespace reloader {

/// Files up to this size are hashed whenever they change.
inline constexpr std::uint64_t kSmallFile = std::uint64_t{1} << 20;
inline constexpr std::uint64_t kLargestHashedModule = std::uint64_t{256} << 20;

/// What a file held when it had a certain stamp.
struct Content {
  std::uint64_t hash;  ///< Of its bytes, and of whether it is executable.
  WallTime modified;
  std::uint64_t size : 63;
  bool executable : 1;
};

/// Nothing if the file cannot be read, or is no longer the one that `info` describes.
std::optional<Content> read_content(const std::string& path, const FileInfo& info);

/// The contents that are known, by stamp. Few files of a large tree ever change, so those that have gone
/// longest without being asked for are forgotten.
class ContentCache {
 public:
  std::optional<Content> find(Stamp stamp);
  /// Reads the file unless its content is known.
  void learn(const std::string& path, const FileInfo& info);
  void replace(Stamp old_stamp, Stamp stamp, const std::optional<Content>& content);

 private:
  void remember(Stamp stamp, const Content& content);

  std::unordered_map<std::uint64_t, Content> young_;
  std::unordered_map<std::uint64_t, Content> old_;
};

}  // namespace reloader
