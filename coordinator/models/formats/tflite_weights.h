// The weights of the TFLite models in a file, by their tensors' types.
#pragma once

#include <cstdint>

#include "coordinator/models/formats/flat_table.h"
#include "coordinator/models/formats/weights.h"

namespace paddock {

struct TfliteWeights {
  WeightTally all;
  // Without embeddings, which often have a type of their own.
  WeightTally of_layers;
  // The most tokens that an attention mask has room for. Zero where none says.
  std::uint32_t context_tokens = 0;
  // Some tensor has a type that is newer than this code, so the tallies lack it.
  bool has_unknown_type = false;
};

// Adds the model that lies at `start`. Throws DamagedModel.
void AddTfliteModel(PagedFile& file, std::uint64_t start, TfliteWeights& weights);

}  // namespace paddock
