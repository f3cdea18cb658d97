#pragma once

#include "proto/base/quantities.h"  // IWYU pragma: export

namespace paddock::agent {

inline constexpr auto ByteSizeText = FormatSize;

}  // namespace paddock::agent
