// What a browser is told against its own choice of GPU and features.
#pragma once

#include <string>
#include <vector>

#include "paddock/v1/page.pb.h"

namespace paddock {

// All that turns WebGPU or an adapter on.
inline constexpr const char* kBlocklistOverride = "blocklist";
// Has Chromium offer shader-f16 on NVIDIA's GPUs.
inline constexpr const char* kF16Override = "f16";

bool HasShaderF16(const v1::GpuAdapter& adapter);

// Those without which a browser that offered `given` would not have, since it then offers `stock`.
std::vector<std::string> NeededOverrides(const v1::PageEnvironment& given,
                                         const v1::PageEnvironment& stock);

}  // namespace paddock
