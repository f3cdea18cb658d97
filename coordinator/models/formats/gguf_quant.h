// What to call a GGUF model's quantization.
#pragma once

#include <map>
#include <string>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// How many weights are of each of ggml's types, by its name in upper case. Only the shares matter.
using TypeCounts = std::map<std::string, double>;

// Sets `quant` and `quant_tag`. `layers` leaves out the embeddings and the output layer, which can
// be most of a small model, and which every recipe treats apart. `declared` is the name of the
// file's general.file_type, or empty. It stands only where the tensors bear it out. Otherwise the
// name is that of the commonest types, such as "Q5_0" or "Q2_K+Q3_K".
void NameQuant(const TypeCounts& layers, const std::string& declared, const std::string& file_name,
               v1::ModelFacts& facts);

// Any model's facts. Those stored by a Paddock that trusted general.file_type are named anew, from
// their mix of types.
v1::ModelFacts CorrectedFacts(const v1::Model& model);

// The quantization that a file's name or path gives, in upper case, such as "UD-Q2_K_XL". It may be
// empty.
std::string QuantIn(const std::string& path);

}  // namespace paddock
