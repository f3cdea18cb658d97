// Which of an engine's builds can run an arm.
#pragma once

#include <cstdint>
#include <vector>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Whether it is a build of llama.cpp with Paddock's patches.
bool IsPatched(const v1::EngineManifest& manifest);
bool LacksBackend(const v1::EngineBuild* build, v1::Backend backend);
std::uint32_t MaxThreads(const v1::EngineBuild* build);

// The builds that the arm's page gets to choose from, best first.
std::vector<const v1::EngineBuild*> OfferedBuilds(const v1::Campaign& campaign, const v1::Arm& arm);

}  // namespace paddock
