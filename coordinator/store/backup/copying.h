// What backing up and restoring share.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "coordinator/store/backup/manifest.h"

namespace paddock::backup {

struct Observer {
  // Called often. It may throw, to stop the work.
  std::function<void()> on_step;
  std::function<void(std::string_view)> warn;
};

// Copies `path` of one folder to the same place in another, durably and for its owner alone. The
// entry describes what was read.
Entry CopyFile(const std::filesystem::path& from, const std::filesystem::path& to,
               const std::string& path, const Observer& observer);

// Whether `path` is `folder` or below it. Neither need exist.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace paddock::backup
