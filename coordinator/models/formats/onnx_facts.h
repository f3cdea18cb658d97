#pragma once

#include <optional>

#include "coordinator/models/formats/onnx_graph.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Its quantization and what follows from its weights. Absent where it has none.
std::optional<v1::ModelFacts> OnnxFacts(const OnnxGraph& graph);

}  // namespace paddock
