#pragma once

#include <fmt/core.h>

#include <cstddef>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/settings.h"

namespace paddock {

// Call it before the arms are made, so that a huge matrix is refused at once.
inline void RequireRoomForArms(const Setting& table, std::size_t arms) {
  if (arms > kMaxArms) {
    table.Refuse(fmt::format("makes more than {} arms; split the campaign", kMaxArms));
  }
}

}  // namespace paddock
