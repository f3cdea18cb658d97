// Refuses tensors whose sizes don't fit 32 bits. ggml adds them up in a size_t, which wraps around,
// and then aborts in a buffer that is too small where it should have run out of memory.

#include <emscripten/em_js.h>

#include <cstddef>
#include <limits>

#include "ggml-backend.h"
#include "ggml.h"

EM_JS(void, ReportBufferTooLarge, (double bytes), { Module["onBufferTooLarge"](bytes); });

namespace {

double PaddedBytes(const ggml_tensor* tensor, ggml_backend_buffer_type_t type) {
  if (tensor->data != nullptr || tensor->view_src != nullptr) return 0;
  const double blocks = static_cast<double>(ggml_nelements(tensor)) /
                        static_cast<double>(ggml_blck_size(tensor->type));
  return blocks * ggml_type_size(tensor->type) + ggml_backend_buft_get_alignment(type);
}

// The bytes of all the tensors if one of ggml's sums would wrap around, else zero. As there, a
// buffer takes tensors until the next would put it past the backend's limit.
double BytesIfTooLarge(const ggml_context* context, ggml_backend_buffer_type_t type) {
  const double limit = ggml_backend_buft_get_max_size(type);
  double total = 0;
  double buffer = 0;
  bool wraps = false;
  for (ggml_tensor* tensor = ggml_get_first_tensor(context); tensor != nullptr;
       tensor = ggml_get_next_tensor(context, tensor)) {
    const double bytes = PaddedBytes(tensor, type);
    total += bytes;
    buffer += bytes;
    wraps = wraps || buffer > std::numeric_limits<size_t>::max();
    if (buffer > limit) buffer = bytes;
  }
  return wraps ? total : 0;
}

}  // namespace

// The linker's --wrap fixes these names.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
extern "C" {

ggml_backend_buffer_t __real_ggml_backend_alloc_ctx_tensors_from_buft(
    ggml_context* context, ggml_backend_buffer_type_t type);

// Weights and the KV cache are allocated here.
ggml_backend_buffer_t __wrap_ggml_backend_alloc_ctx_tensors_from_buft(
    ggml_context* context, ggml_backend_buffer_type_t type) {
  const double bytes = BytesIfTooLarge(context, type);
  if (bytes == 0) return __real_ggml_backend_alloc_ctx_tensors_from_buft(context, type);
  ReportBufferTooLarge(bytes);
  return nullptr;
}
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
