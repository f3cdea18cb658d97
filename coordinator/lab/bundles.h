// The harness and engines that were built beside the coordinator.
#pragma once

#include <filesystem>

#include "coordinator/campaign/campaign_file.h"
#include "proto/common/artifact_folder.h"

namespace paddock {

// Pins the harness and each arm's engine to what `share_folder` has now, and copies their files
// into `artifacts` unless that is null. Refuses an arm that needs what is not built, with the
// command that builds it.
void PinBundles(const std::filesystem::path& share_folder, ArtifactFolder* artifacts,
                ParsedCampaign& parsed);

}  // namespace paddock
