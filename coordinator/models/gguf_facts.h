// What a model's header says, by ggml's own reader.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Reads `length` bytes, all within the file, of the model's part with that index.
using ReadModelBytes =
    std::function<std::string(int part, std::uint64_t offset, std::size_t length)>;

// Sets the model's `facts`, or its `problem` where a file is cut short or is no GGUF. Sets neither
// for a header that this ggml can't read, since another engine's may.
void InspectModel(const ReadModelBytes& read, v1::Model& model);

}  // namespace paddock
