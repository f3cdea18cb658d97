// A workload's chat as a model's chat template has made it, which is pinned with the campaign.
#pragma once

#include <string>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// The same for two workloads just where their messages are.
std::string ChatIdentity(const v1::Workload& workload);

void PinPrompt(const v1::Workload& workload, const std::string& text, v1::Model& model);

// Empty for a workload of fixed tokens, or where none is pinned.
std::string PinnedPrompt(const v1::Model& model, const v1::Workload& workload);

}  // namespace paddock
