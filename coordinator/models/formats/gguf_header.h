// The header of one GGUF file, by ggml's own reader, or why no engine could read it.
#pragma once

#include <ggml-cpp.h>

#include <cstdint>
#include <functional>
#include <string>

#include "paddock/v1/report.pb.h"

namespace paddock {

struct GgufHeader {
  // Null where there is a fault, or this ggml can read nothing of it.
  gguf_context_ptr context;
  // False where only the metadata was read, as with a tensor type that is newer than this ggml.
  bool has_tensors = false;
  // The rest of a sentence that starts with the file's name, with the fix. Empty for none.
  std::string fault;
  v1::Ending ending = v1::ENDING_MODEL_DAMAGED;
};

// `read` is asked only for bytes within the file's `size`.
GgufHeader ReadGgufHeader(
    const std::function<std::string(std::uint64_t offset, std::size_t length)>& read,
    std::uint64_t size);

// Negative unless the header has a value of that type there.
std::int64_t FindKey(const gguf_context* header, const char* name, gguf_type type);
// Empty unless it has text there.
std::string FindText(const gguf_context* header, const char* name);

}  // namespace paddock
