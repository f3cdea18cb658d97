#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// One record of webgpu-bench as run records with no campaign: one, or more where it has several
// workloads. Throws kInvalidArgument for a field of the wrong kind.
std::vector<v1::RunRecord> WebgpuBenchRuns(const nlohmann::json& json, const Place& place);

}  // namespace paddock
