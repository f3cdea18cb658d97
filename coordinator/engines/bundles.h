#pragma once

#include <filesystem>
#include <vector>

#include "coordinator/campaign/spec/campaign_file.h"
#include "proto/wire/artifact_folder.h"

namespace paddock {

// Pins each arm's engine to one of `uploaded` or else to what `share_folder` has now, and the
// harness too. What is read there is copied into `artifacts` unless that is null. Refuses an arm
// that needs what is not built, with the command that builds it.
void PinBundles(const std::filesystem::path& share_folder, const std::vector<v1::Engine>& uploaded,
                ArtifactFolder* artifacts, ParsedCampaign& parsed);

// Refuses an arm on an engine of the devices, if no build of it takes the format of its model.
void CheckHostEngines(const std::vector<v1::HostEngine>& builds, const ParsedCampaign& parsed);

}  // namespace paddock
