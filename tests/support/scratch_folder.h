#pragma once

#include <filesystem>
#include <system_error>

#include "proto/base/files.h"
#include "proto/base/random_id.h"

namespace paddock {

// An empty folder that lasts as long as this object.
class ScratchFolder {
 public:
  ScratchFolder() { MakePrivateFolder(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("paddock-test-" + RandomId());
};

}  // namespace paddock
