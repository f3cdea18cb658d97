// How Chromium reaches a GPU on Linux.
#pragma once

#include "agent/runtimes/flavour.h"

namespace paddock::agent {

// Whether Chromium keeps this GPU's shader-f16 from pages, unless told otherwise.
bool HidesShaderF16(const v1::Hardware& hardware);

void AddVulkanFlags(const GpuSetup& gpu, Command& command);

}  // namespace paddock::agent
