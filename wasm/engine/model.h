#ifndef PADDOCK_WASM_ENGINE_MODEL_H_
#define PADDOCK_WASM_ENGINE_MODEL_H_

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/options.h"
#include "llama-cpp.h"

namespace paddock::engine {

using Tokens = std::vector<llama_token>;

enum class Backend : uint8_t { kCpu, kGpu };

// A GPU was asked for, and llama.cpp has none that it can use.
class NoGpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// llama.cpp did not load the model.
class LoadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The GPU that a Model takes. Throws NoGpuError.
ggml_backend_dev_t FindGpu();

// Weights and vocabulary. Like llama.cpp underneath it, the engine reports failure by throwing.
class Model {
 public:
  // `paths` is one GGUF file, or the parts of a split one in order.
  Model(const std::vector<std::string>& paths, Backend backend, const Options& options);

  llama_model* get() const { return model_.get(); }
  const llama_vocab* vocab() const { return llama_model_get_vocab(get()); }
  // Null on the CPU.
  ggml_backend_dev_t gpu() const { return gpu_; }
  const Options& options() const { return options_; }

  std::string Description() const;

  // Starts with BOS where the model wants one, unless the text brings its own.
  Tokens Tokenize(const std::string& text) const;

  // For text that follows a prompt: it gets no BOS, and no space before it.
  Tokens TokenizeOutput(const std::string& text) const;

  // Arbitrary ids that start with BOS where the model wants one, as llama-bench's do. They are
  // std::minstd_rand's, so that every platform and engine can make the same ones.
  Tokens FixedTokens(uint32_t count, uint32_t seed) const;

  // Bytes, which need not be valid UTF-8. Special tokens are spelled out.
  std::string Detokenize(std::span<const llama_token> tokens) const;

 private:
  Options options_;
  ggml_backend_dev_t gpu_ = nullptr;
  llama_model_ptr model_;
};

}  // namespace paddock::engine

#endif  // PADDOCK_WASM_ENGINE_MODEL_H_
