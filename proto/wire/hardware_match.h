// Telling hardware that has changed from hardware of which more or less could be read.
#pragma once

#include <string>

#include "paddock/v1/device.pb.h"

namespace paddock {

// A name in Hardware that could not be read. A number that could not is zero.
inline constexpr const char* kUnknownName = "unknown";

// Whether `full` has every fact that `partial` has.
bool Covers(const v1::Hardware& full, const v1::Hardware& partial);
// The same, for two names of a GPU.
bool CoversGpu(const std::string& full, const std::string& partial);

}  // namespace paddock
