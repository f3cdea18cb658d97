// GGUF files of seeded random weights.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// The name and size of its one file. The hash is known only once that is written.
v1::Artifact SyntheticFile(const v1::SyntheticModel& model);

// The same model always gives the same bytes. `progress` gets the bytes written so far, and `step`
// is called before each row is made.
void WriteSynthetic(
    const v1::SyntheticModel& model, const std::filesystem::path& path,
    const std::function<void(std::uint64_t)>& progress, const std::function<void()>& step = [] {});

}  // namespace paddock
