#pragma once

#include <filesystem>
#include <vector>

#include "coordinator/campaign/spec/campaign_file.h"
#include "proto/wire/artifact_folder.h"

namespace paddock {

// Pins each arm's engine to one of `uploaded` or else to what `share_folder` has now, and the
// harness too. What is read there is copied into `artifacts` unless that is null. Refuses an arm
// that needs what is not built, with the command that builds it, and one whose engine takes no
// format of its model. `on_hosts` are the devices' own engines.
void PinBundles(const std::filesystem::path& share_folder, const std::vector<v1::Engine>& uploaded,
                const std::vector<v1::HostEngine>& on_hosts, ArtifactFolder* artifacts,
                ParsedCampaign& parsed);

}  // namespace paddock
