#pragma once

#include "coordinator/campaign/spec/campaign_file.h"
#include "paddock/v1/lab.pb.h"
#include "proto/wire/artifact_folder.h"

namespace paddock {

// Gives each model that the campaign names by path the files that the client lists for it.
// `uploads` is null where they need not be in the lab yet.
void AttachLocalModels(const v1::CampaignFile& file, const ArtifactFolder* uploads,
                       ParsedCampaign& parsed);

}  // namespace paddock
