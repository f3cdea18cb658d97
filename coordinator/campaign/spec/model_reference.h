#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Reads `hf:OWNER/REPO[@REVISION]/FILE.gguf`, `hf:OWNER/REPO[@REVISION]:QUANT`,
// `synthetic:SHAPE/QUANT` or a path.
v1::Model ReadModelReference(const Setting& setting);

// Every part of NAME-00002-of-00003.gguf in order, or just `path` where it is not split.
std::vector<std::string> SplitParts(const std::string& path);

inline bool IsLocal(const v1::Model& model) { return !model.has_hub() && !model.has_synthetic(); }

std::uint64_t ModelBytes(const v1::Model& model);

}  // namespace paddock
