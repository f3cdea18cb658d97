// The output of llama.cpp's llama-bench, in all the versions that have named the model.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

bool IsLlamaBenchTest(const nlohmann::json& object);

// One test as a run record with no campaign. It takes only what every format has, so it is the same
// from each. Throws kInvalidArgument for a field that is missing or of the wrong kind.
v1::RunRecord LlamaBenchRun(const nlohmann::json& object, const Place& place);

}  // namespace paddock
