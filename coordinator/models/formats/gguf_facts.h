// What a model's header says, by ggml's own reader.
#pragma once

#include <ggml-cpp.h>

#include <cstdint>
#include <functional>
#include <string>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Reads `length` bytes, all within the file, of the model's part with that index.
using ReadModelBytes =
    std::function<std::string(int part, std::uint64_t offset, std::size_t length)>;

// Sets the model's `facts`, or its `problem` where a file is damaged or is no model that runs. Sets
// neither for a header that is too new for this ggml, since another engine's may read it. Gives the
// first part's header, or null where there is a problem or not even its metadata can be read.
gguf_context_ptr InspectModel(const ReadModelBytes& read, v1::Model& model);

}  // namespace paddock
