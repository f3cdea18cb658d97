// Some iPads have more memory with more storage, under one product type.
#pragma once

#include <cstdint>
#include <string>

#include "agent/devices/ios/lockdown.h"

namespace paddock::agent {

// Whether devices of this product type differ in memory, or are too new to be known not to.
bool MayDifferInMemory(const std::string& product_type);

// Asks such an iPad for its storage. Zero where that fails, or doesn't tell its memory.
std::uint32_t ReadIpadMemoryGib(const std::string& udid, const std::string& product_type,
                                const ToolRunner& run);

}  // namespace paddock::agent
