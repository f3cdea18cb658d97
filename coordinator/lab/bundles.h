#pragma once

#include <filesystem>
#include <vector>

#include "coordinator/campaign/campaign_file.h"
#include "proto/common/artifact_folder.h"

namespace paddock {

// Pins each arm's engine to one of `engines`, and the harness to what `share_folder` has now. The
// harness is copied into `artifacts` unless that is null. Refuses an arm that needs what is not
// built, with the command that builds it.
void PinBundles(const std::filesystem::path& share_folder, const std::vector<v1::Engine>& engines,
                ArtifactFolder* artifacts, ParsedCampaign& parsed);

}  // namespace paddock
