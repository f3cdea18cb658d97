#ifndef PADDOCK_WASM_NATIVE_GPU_H_
#define PADDOCK_WASM_NATIVE_GPU_H_

#include <cstdint>
#include <filesystem>
#include <string>

namespace paddock::native {

// The fields mean what those of paddock.v1.GpuAdapter do.
struct Gpu {
  // Its PCI device id, such as "0x2330". Empty where that is not known.
  std::string device;
  std::string description;
  bool software = false;
};

// Loads the GPU backend in `library`, and describes the GPU that a model will take. Throws
// engine::NoGpuError if there is none. To find a software one, it starts the program again with
// `arguments`.
Gpu OpenGpu(const std::filesystem::path& library, char** arguments);

// The graphs of operations that llama.cpp has given that GPU so far.
uint32_t GpuSubmissions();

}  // namespace paddock::native

#endif  // PADDOCK_WASM_NATIVE_GPU_H_
