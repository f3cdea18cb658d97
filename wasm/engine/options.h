#ifndef PADDOCK_WASM_ENGINE_OPTIONS_H_
#define PADDOCK_WASM_ENGINE_OPTIONS_H_

#include <cstdint>
#include <limits>
#include <string>

#include "llama.h"

namespace paddock::engine {

// What a campaign may set. options.json declares it, and the defaults are llama-bench's.
struct Options {
  llama_flash_attn_type flash_attn = LLAMA_FLASH_ATTN_TYPE_AUTO;
  uint32_t batch_size = 2048;
  uint32_t ubatch_size = 512;
  ggml_type cache_type_k = GGML_TYPE_F16;
  ggml_type cache_type_v = GGML_TYPE_F16;
  int32_t n_gpu_layers = std::numeric_limits<int16_t>::max();

  // Throws for what it doesn't know, which must never pass for a default.
  void Set(const std::string& name, const std::string& value);
};

}  // namespace paddock::engine

#endif  // PADDOCK_WASM_ENGINE_OPTIONS_H_
