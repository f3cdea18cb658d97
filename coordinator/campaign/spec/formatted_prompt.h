// A user's message as a model's chat template has made it, which is pinned with the campaign.
#pragma once

#include <string>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

void PinPrompt(const std::string& message, const std::string& text, v1::Model& model);

// Empty for a workload of fixed tokens, or where none is pinned.
std::string PinnedPrompt(const v1::Model& model, const v1::Workload& workload);

}  // namespace paddock
