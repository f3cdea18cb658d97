// The [[workload]] tables of a campaign file.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Gives the content of the `prompt_file` at that place, or refuses there.
using PromptReader = std::function<std::string(const std::string& path, const Place& place)>;

void ReadWorkloads(const Setting& file, const PromptReader& read_prompt, v1::Campaign& campaign);

// What a campaign runs where it names none.
v1::Workload UsualWorkload();

// Of all its messages.
std::size_t TextBytes(const v1::Workload& workload);

}  // namespace paddock
