#include "engine/options.h"

#include <stdexcept>

namespace paddock::engine {
namespace {

ggml_type TypeNamed(const std::string& name) {
  for (int number = 0; number < GGML_TYPE_COUNT; ++number) {
    const auto type = static_cast<ggml_type>(number);
    if (const char* known = ggml_type_name(type); known != nullptr && name == known) return type;
  }
  throw std::invalid_argument("this llama.cpp has no type " + name);
}

llama_flash_attn_type FlashAttentionNamed(const std::string& name) {
  if (name == "auto") return LLAMA_FLASH_ATTN_TYPE_AUTO;
  if (name == "on") return LLAMA_FLASH_ATTN_TYPE_ENABLED;
  if (name == "off") return LLAMA_FLASH_ATTN_TYPE_DISABLED;
  throw std::invalid_argument("flash_attn can't be " + name);
}

}  // namespace

void Options::Set(const std::string& name, const std::string& value) {
  if (name == "flash_attn") {
    flash_attn = FlashAttentionNamed(value);
  } else if (name == "batch_size") {
    batch_size = static_cast<uint32_t>(std::stoi(value));
  } else if (name == "ubatch_size") {
    ubatch_size = static_cast<uint32_t>(std::stoi(value));
  } else if (name == "cache_type_k") {
    cache_type_k = TypeNamed(value);
  } else if (name == "cache_type_v") {
    cache_type_v = TypeNamed(value);
  } else if (name == "n_gpu_layers") {
    n_gpu_layers = std::stoi(value);
  } else {
    throw std::invalid_argument("this engine has no option " + name);
  }
}

}  // namespace paddock::engine
