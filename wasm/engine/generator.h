#ifndef PADDOCK_WASM_ENGINE_GENERATOR_H_
#define PADDOCK_WASM_ENGINE_GENERATOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/graph.h"
#include "engine/model.h"
#include "llama-cpp.h"

namespace paddock::engine {

// Seeds of Model::FixedTokens(). Changing one changes the work that is measured.
inline constexpr uint32_t kPromptSeed = 1;
inline constexpr uint32_t kDepthSeed = 2;

struct Workload {
  Tokens prompt;
  // Fixed tokens that fill the context beforehand, untimed.
  uint32_t depth = 0;
  // At least 2: the first comes from prefill.
  uint32_t max_tokens = 0;
  // Drops the prompt once it is processed, so that decoding starts at `depth` as llama-bench's
  // does.
  bool rewind = false;
};

enum class Step : uint8_t { kDepth, kPrefill, kDecode };
using OnStep = std::function<void(Step)>;

// One generation. The fields mean what those of paddock.v1.Run do.
struct Run {
  double t_p_eval_ms = 0;
  int32_t n_p_eval = 0;
  double t_eval_ms = 0;
  int32_t n_eval = 0;
  double wall_time_ms = 0;
  std::vector<double> token_times_ms;
  Tokens tokens;
};

// The fields mean what those of paddock.v1.ForcedDecoding do.
struct ForcedDecoding {
  Tokens top_tokens;
  std::vector<double> margins;
  std::vector<double> logit_deviations;
};

// A context sized to one workload, which it can run any number of times.
class Generator {
 public:
  // `model` must outlive the generator. Nothing is evaluated yet, so the first run is a cold one.
  Generator(const Model& model, Workload workload, int32_t threads);

  uint32_t context_tokens() const { return llama_n_ctx(context_.get()); }

  // Decodes greedily from an empty cache, to the end of the budget whatever the tokens are.
  // `on_step` hears of each step as it starts, while llama.cpp's timers are stopped. It hears of
  // kDepth a second time where a rewind has to fill the context again.
  // So does `on_token`, of each token as it is chosen.
  Run Generate(const OnStep& on_step, const std::function<void()>& on_token);

  // Takes the same steps, but feeds `baseline` whatever the model would have chosen.
  ForcedDecoding Force(Tokens baseline);

  // The same for another engine's output, as far as the budget goes. Such text has no special
  // tokens, and goes on past any end, so none of them is chosen here.
  ForcedDecoding ForceText(const std::string& text);

  // Evaluates `context` from an empty cache, and then `fed` a token at a time. `see` gets the
  // logits after each of those. The workload has no part in it, but for the context's size.
  void Read(Tokens context, Tokens fed, const std::function<void(std::span<const float>)>& see);

  // Call it after the last run.
  GraphFacts Inspect();

 private:
  void RequireKnown(const Tokens& tokens) const;
  // No token of `suppressed` is chosen.
  ForcedDecoding Feed(Tokens baseline, const Tokens& suppressed);
  // Fills an empty context to the depth, and waits for the device to finish.
  void FillDepth(const OnStep& on_step);
  // Takes the context from the end of the prompt back to the depth.
  void Rewind(const OnStep& on_step);
  // Doesn't wait between batches, so that a last batch of one token still counts as prompt.
  void Evaluate(std::span<llama_token> tokens);
  // Waits for the device to finish.
  std::span<const float> Logits();

  const Model& model_;
  Workload workload_;
  Tokens depth_tokens_;
  // Before the context, which it must outlive.
  std::shared_ptr<ggml_threadpool> threads_;
  llama_context_ptr context_;
};

}  // namespace paddock::engine

#endif  // PADDOCK_WASM_ENGINE_GENERATOR_H_
