#pragma once

#include <cstddef>

#include "proto/base/error.h"

namespace paddock {

// For all the files of one import together.
inline constexpr std::size_t kMaxImportBytes = std::size_t{256} << 20;

inline void RequireImportSize(std::size_t bytes) {
  if (bytes > kMaxImportBytes) {
    throw Error(ErrorCode::kInvalidArgument,
                "one import takes at most 256 MiB; split the files, and import them in turn");
  }
}

}  // namespace paddock
