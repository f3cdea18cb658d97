#pragma once

#include <filesystem>
#include <functional>

#include "agent/base/ticker.h"

namespace paddock::agent {

using DiskReader = std::function<std::filesystem::space_info(const std::filesystem::path&)>;

// Throws kResourceExhausted unless the disk on which `folder` is, or will be, has room for all that
// a browser keeps.
void RequireRoomForBrowser(const std::filesystem::path& folder, const DiskReader& read_disk);

// Notices that a browser's disk is full, if only for a while. A browser won't say so: it keeps less
// in its caches, slows down or dies.
class DiskWatch {
 public:
  DiskWatch(std::filesystem::path folder, DiskReader read_disk);

  // Takes a last look, and returns whether the disk was ever full.
  bool Finish();

 private:
  void Look();

  std::filesystem::path folder_;
  DiskReader read_disk_;
  bool was_full_ = false;
  Ticker ticker_;
};

}  // namespace paddock::agent
