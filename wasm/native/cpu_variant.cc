#include "native/cpu_variant.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string_view>

namespace paddock::native {
namespace {

// Zero where the CPU lacks an instruction that the library uses.
int Score(const std::filesystem::path& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  const auto score = reinterpret_cast<int (*)()>(dlsym(handle, "ggml_backend_score"));
  const int result = score != nullptr ? score() : 0;
  dlclose(handle);
  return result;
}

}  // namespace

// ggml can make this choice itself, but doesn't say what it chose, and loads the GPU's backend too.
CpuVariant BestCpuVariant(const std::filesystem::path& folder) {
  constexpr std::string_view kPrefix = "libggml-cpu-";
  CpuVariant best;
  int best_score = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    const std::string stem = file.stem();
    if (!stem.starts_with(kPrefix)) continue;
    if (const int score = Score(file); score > best_score) {
      best_score = score;
      best = {.name = stem.substr(kPrefix.size()), .library = file};
    }
  }
  if (best_score > 0) return best;
  throw std::runtime_error(
      "the engine was built for another CPU; build it here, or with wasm/native/build.sh "
      "--all-cpus");
}

}  // namespace paddock::native
