// Tells the host when the heap can't grow. llama.cpp turns a failed allocation into a null
// pointer, an exception or an abort, and only their wording would say what happened.

#include <emscripten/em_js.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

// Plain JavaScript, since Embind might allocate.
EM_JS(void, ReportHeapExhausted, (), { Module["onHeapExhausted"](); });

// The linker's --wrap fixes these names.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
extern "C" {

void* __real_sbrk(intptr_t increment);
int __real_posix_memalign(void** memory, size_t alignment, size_t size);

void* __wrap_sbrk(intptr_t increment) {
  void* old_end = __real_sbrk(increment);
  if (reinterpret_cast<intptr_t>(old_end) == -1) ReportHeapExhausted();
  return old_end;
}

// ggml's buffers come from here, and malloc refuses the very largest without trying sbrk.
int __wrap_posix_memalign(void** memory, size_t alignment, size_t size) {
  const int error = __real_posix_memalign(memory, alignment, size);
  if (error == ENOMEM) ReportHeapExhausted();
  return error;
}
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
