#ifndef PADDOCK_WASM_NATIVE_CPU_VARIANT_H_
#define PADDOCK_WASM_NATIVE_CPU_VARIANT_H_

#include <filesystem>
#include <string>

namespace paddock::native {

// One build of ggml's CPU backend, for one set of instructions.
struct CpuVariant {
  // Such as "haswell".
  std::string name;
  std::filesystem::path library;
};

// The one in `folder` that ggml rates highest on this CPU. Throws if the CPU can run none.
CpuVariant BestCpuVariant(const std::filesystem::path& folder);

}  // namespace paddock::native

#endif  // PADDOCK_WASM_NATIVE_CPU_VARIANT_H_
