#pragma once

#include "coordinator/cli/client/lab_folder.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

bool HasEnded(const v1::CampaignSummary& campaign);

// Says how the campaign stands or ended, and why any of its jobs never ran.
void SayState(const v1::CampaignSummary& campaign, const LabFolder& folder);

}  // namespace paddock
