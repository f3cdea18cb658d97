// Which jobs check an arm's output.
#pragma once

#include <vector>

#include "coordinator/campaign/spec/engine_options.h"
#include "coordinator/campaign/spec/pass.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"

namespace paddock {

inline constexpr const char* kNativeEngine = "native";

// Keeps those builds of the built-in engine that can be a reference.
void PinReferenceEngine(v1::Engine built_in, v1::Campaign& campaign);

// Those of them that may run the pass. Kernels round too little to matter to a quality check.
std::vector<const v1::EngineBuild*> ReferenceBuilds(const v1::Campaign& campaign, Pass pass);

// Whether the arm is itself what others are checked against.
bool IsReference(const v1::Campaign& campaign, const v1::Arm& arm);

bool UsesBuiltInEngine(const v1::Campaign& campaign, const v1::Arm& arm);

// Null where the device has none that can be a reference.
const v1::HostEngine* NativeReferenceOf(const v1::DeviceDescription& device);

// In order. Some turn out to be needless once earlier ones have run.
std::vector<Pass> CheckPasses(const v1::Campaign& campaign, const v1::Arm& arm,
                              const v1::DeviceDescription& device);

// Those of the arm's options that the pass's reference is run with.
OptionValues ReferenceOptions(const v1::Campaign& campaign, const v1::Arm& arm,
                              const v1::DeviceDescription& device, Pass pass);

}  // namespace paddock
