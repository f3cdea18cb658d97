#include "engine/settings.h"

namespace paddock::engine {
namespace {

#ifdef __EMSCRIPTEN__
constexpr bool kInBrowser = true;
#else
constexpr bool kInBrowser = false;
#endif

// These are templates, so that each field is set only in the versions that have it.

// A mapped file would be a whole copy in a wasm heap.
void ReadWithoutMapping(auto& params) {
  if constexpr (requires { params.load_mode; }) {
    params.load_mode = decltype(params.load_mode)::LLAMA_LOAD_MODE_NONE;
  } else {
    params.use_mmap = false;
  }
}

void ReadAllThroughCache(auto& params) {
  // For a while it was on, and then took the place of mapping the cached file.
  if constexpr (requires { params.use_direct_io; }) params.use_direct_io = false;
  // Or some of the reading would be left to the first timed run.
  if constexpr (requires { params.lazy_mode; }) {
    params.lazy_mode = decltype(params.lazy_mode)::LLAMA_LAZY_MODE_OFF;
  }
}

// Only a batch's last logits are read. Room for all of them would take hundreds of megabytes.
void KeepOneOutput(auto& params) {
  if constexpr (requires { params.n_outputs_max; }) params.n_outputs_max = 1;
}

}  // namespace

llama_model_params ModelSettings() {
  llama_model_params params = llama_model_default_params();
  params.use_extra_bufts = true;
  params.check_tensors = false;
  ReadAllThroughCache(params);
  if (kInBrowser) ReadWithoutMapping(params);
  return params;
}

llama_context_params ContextSettings(const Options& options) {
  llama_context_params params = llama_context_default_params();
  params.no_perf = false;
  params.n_batch = options.batch_size;
  params.n_ubatch = options.ubatch_size;
  params.type_k = options.cache_type_k;
  params.type_v = options.cache_type_v;
  params.flash_attn_type = options.flash_attn;
  // These are llama-bench's.
  params.offload_kqv = true;
  params.op_offload = true;
  params.swa_full = false;
  // On the host, tensors are to lie where llama-bench's do.
  if (kInBrowser) KeepOneOutput(params);
  return params;
}

}  // namespace paddock::engine
