import type { AdvancedSettings } from "@litert-lm/core";

/** All but the last are the library's own, which fails where one is left out. */
export const GPU_SETTINGS: AdvancedSettings = {
  prefill_batch_sizes: [],
  num_output_candidates: 1,
  configure_magic_numbers: true,
  verify_magic_numbers: false,
  clear_kv_cache_before_prefill: true,
  num_logits_to_print_after_decode: 0,
  gpu_madvise_original_shared_tensors: true,
  is_benchmark: true,
  preferred_device_substr: "",
  num_threads_to_upload: -1,
  num_threads_to_compile: -1,
  optimize_shader_compilation: true,
  share_constant_tensors: true,
  // With this on, loading ends in a call of a null function.
  convert_weights_on_gpu: false,
};
