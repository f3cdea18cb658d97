// What a model's header says, by ggml's own reader.
#pragma once

#include <ggml-cpp.h>

#include "coordinator/models/formats/model_format.h"

namespace paddock {

// Sets what ModelFormat::Inspect does. Gives the first part's header, or null where there is a
// problem or not even its metadata can be read.
gguf_context_ptr ReadGgufFacts(const ReadModelBytes& read, v1::Model& model);

}  // namespace paddock
