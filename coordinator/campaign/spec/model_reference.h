#pragma once

#include <cstdint>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Reads `hf:OWNER/REPO[@REVISION]/FILE`, `hf:OWNER/REPO[@REVISION]:QUANT`,
// `synthetic:SHAPE/QUANT` or a path.
v1::Model ReadModelReference(const Setting& setting);

inline bool IsLocal(const v1::Model& model) { return !model.has_hub() && !model.has_synthetic(); }

std::uint64_t ModelBytes(const v1::Model& model);

}  // namespace paddock
