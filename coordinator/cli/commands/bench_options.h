// llama-bench's options, as a campaign.
#pragma once

#include <vector>

#include "coordinator/cli/client/command.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

std::vector<Parameter> BenchParameters();

// With all that the user gave. The backend and threads may still be open.
v1::CampaignFile BenchCampaign(const Invocation& call);

// Takes out the figures of a test that was turned off with -p 0 or -n 0.
void DropUnwantedFigures(v1::ResultRow& row);

}  // namespace paddock
