#include "engine/generator.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

#include "engine/log.h"
#include "engine/settings.h"
#include "ggml-backend.h"
#include "ggml-cpu.h"

namespace paddock::engine {
namespace {

using Clock = std::chrono::steady_clock;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

uint32_t TokensNeeded(const Workload& workload) {
  if (workload.prompt.empty()) throw std::invalid_argument("the prompt has no tokens");
  if (workload.max_tokens < 2) throw std::invalid_argument("max_tokens must be at least 2");
  const uint64_t prompt = workload.prompt.size();
  const uint64_t budget = workload.max_tokens;
  const uint64_t tokens =
      workload.depth + (workload.rewind ? std::max(prompt, budget) : prompt + budget);
  if (tokens > std::numeric_limits<llama_pos>::max()) {
    throw std::invalid_argument("no context holds " + std::to_string(tokens) + " tokens");
  }
  return static_cast<uint32_t>(tokens);
}

void CheckCount(const std::string& counter, int32_t counted, size_t evaluated) {
  if (std::cmp_equal(counted, evaluated)) return;
  throw std::logic_error("llama.cpp's " + counter + " is " + std::to_string(counted) + " after " +
                         std::to_string(evaluated) + " tokens, so its timings can't be used");
}

float Finite(float logit) {
  // Arithmetic that has broken down can be very fast.
  if (!std::isfinite(logit)) throw std::runtime_error("the model's logits are not finite numbers");
  return logit;
}

llama_token Likeliest(std::span<const float> logits) {
  // A plain search takes a tenth of a fast GPU's token. The compiler can vectorise a count.
  constexpr size_t kBlock = 64;
  auto best = logits.begin();
  for (size_t start = 0; start < logits.size(); start += kBlock) {
    const auto block = logits.subspan(start, std::min(kBlock, logits.size() - start));
    const auto is_higher = [top = *best](float logit) { return logit > top; };
    if (std::ranges::count_if(block, is_higher) > 0) best = std::ranges::max_element(block);
  }
  Finite(*best);
  return static_cast<llama_token>(best - logits.begin());
}

double StandardDeviation(std::span<const float> logits) {
  double sum = 0;
  double squares = 0;
  double count = 0;
  for (const double logit : logits) {
    // Some models rule tokens out with minus infinity.
    if (!std::isfinite(logit)) continue;
    sum += logit;
    squares += logit * logit;
    ++count;
  }
  return std::sqrt(std::max(0.0, (squares / count) - std::pow(sum / count, 2)));
}

// A recurrent state has no earlier positions to go back to, and a sliding window has dropped them.
bool KeepsEveryPosition(const llama_model* model) {
  return !llama_model_is_recurrent(model) && !llama_model_is_hybrid(model) &&
         llama_model_n_swa(model) == 0;
}

// Without a pool, ggml starts and joins its threads for each token. llama-bench has one too.
std::shared_ptr<ggml_threadpool> StartThreads(int32_t count) {
  // The CPU backend may be a library that was loaded at run time.
  ggml_backend_reg_t cpu =
      ggml_backend_dev_backend_reg(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU));
  const auto start = reinterpret_cast<decltype(&ggml_threadpool_new)>(
      ggml_backend_reg_get_proc_address(cpu, "ggml_threadpool_new"));
  const auto stop = reinterpret_cast<decltype(&ggml_threadpool_free)>(
      ggml_backend_reg_get_proc_address(cpu, "ggml_threadpool_free"));
  ggml_threadpool_params params = ggml_threadpool_params_default(count);
  return {start(&params), stop};
}

}  // namespace

Generator::Generator(const Model& model, Workload workload, int32_t threads)
    : model_(model), workload_(std::move(workload)), threads_(StartThreads(threads)) {
  llama_context_params params = ContextSettings(model.options());
  params.n_ctx = TokensNeeded(workload_);
  params.n_threads = threads;
  params.n_threads_batch = threads;
#ifndef __EMSCRIPTEN__
  // With llama-bench's sizes, tensors lie where its do. ggml aligns them to 32 bytes, and where
  // that happens not to be 64, Intel's AMX loses a quarter of its speed.
  params.n_batch = std::min<size_t>(params.n_batch, workload_.depth + workload_.prompt.size());
#endif

  ForgetLoggedErrors();
  context_.reset(llama_init_from_model(model_.get(), params));
  if (!context_) {
    throw std::runtime_error(WithLoggedErrors("llama.cpp could not make a context of " +
                                              std::to_string(params.n_ctx) + " tokens"));
  }
  llama_attach_threadpool(context_.get(), threads_.get(), /*threadpool_batch=*/nullptr);
  depth_tokens_ = model_.FixedTokens(workload_.depth, kDepthSeed);
  // The weights may still be on their way to the GPU, and that time belongs to loading.
  llama_synchronize(context_.get());
}

Run Generator::Generate(const OnStep& on_step, const std::function<void()>& on_token) {
  llama_context* context = context_.get();
  Run run;
  run.tokens.reserve(workload_.max_tokens);
  run.token_times_ms.reserve(workload_.max_tokens);
  ForgetLoggedErrors();

  llama_memory_clear(llama_get_memory(context), /*data=*/true);
  FillDepth(on_step);

  on_step(Step::kPrefill);
  llama_perf_context_reset(context);
  Clock::time_point start = Clock::now();
  const auto take_token = [&] {
    run.tokens.push_back(Likeliest(Logits()));
    run.token_times_ms.push_back(MillisecondsSince(start));
    on_token();
  };
  Evaluate(workload_.prompt);
  take_token();
  // llama.cpp books a lone token as generation, even when it is the prompt. So the counters are
  // read for each step apart.
  const llama_perf_context_data prefill = llama_perf_context(context);
  run.t_p_eval_ms = prefill.t_p_eval_ms + prefill.t_eval_ms;
  run.n_p_eval = prefill.n_p_eval;

  if (workload_.rewind) {
    const Clock::time_point paused = Clock::now();
    Rewind(on_step);
    start += Clock::now() - paused;
  }

  on_step(Step::kDecode);
  llama_perf_context_reset(context);
  while (run.tokens.size() < workload_.max_tokens) {
    Evaluate(std::span(run.tokens).last(1));
    take_token();
  }
  const llama_perf_context_data decode = llama_perf_context(context);
  run.t_eval_ms = decode.t_eval_ms;
  run.n_eval = decode.n_eval;
  run.wall_time_ms = run.token_times_ms.back();

  CheckCount("n_p_eval", run.n_p_eval, workload_.prompt.size());
  CheckCount("n_eval", run.n_eval, workload_.max_tokens - 1);
  return run;
}

ForcedDecoding Generator::Force(Tokens baseline) {
  if (baseline.empty() || baseline.size() > workload_.max_tokens) {
    throw std::invalid_argument("the baseline has " + std::to_string(baseline.size()) +
                                " tokens, and must have 1 to " +
                                std::to_string(workload_.max_tokens));
  }
  RequireKnown(baseline);
  return Feed(std::move(baseline), {});
}

ForcedDecoding Generator::ForceText(const std::string& text) {
  Tokens tokens = model_.TokenizeOutput(text);
  tokens.resize(std::min<size_t>(tokens.size(), workload_.max_tokens));
  Tokens special;
  for (llama_token token = 0; token < llama_vocab_n_tokens(model_.vocab()); ++token) {
    if (llama_vocab_is_eog(model_.vocab(), token) ||
        llama_vocab_is_control(model_.vocab(), token)) {
      special.push_back(token);
    }
  }
  return Feed(std::move(tokens), special);
}

void Generator::Read(Tokens context, Tokens fed,
                     const std::function<void(std::span<const float>)>& see) {
  RequireKnown(context);
  RequireKnown(fed);
  ForgetLoggedErrors();
  llama_memory_clear(llama_get_memory(context_.get()), /*data=*/true);
  Evaluate(context);
  for (llama_token& token : fed) {
    Evaluate({&token, 1});
    see(Logits());
  }
}

GraphFacts Generator::Inspect() {
  return InspectGraphs(context_.get(), model_.gpu(), workload_.prompt.size());
}

void Generator::RequireKnown(const Tokens& tokens) const {
  const int32_t vocab_size = llama_vocab_n_tokens(model_.vocab());
  for (const llama_token token : tokens) {
    if (token >= 0 && token < vocab_size) continue;
    throw std::invalid_argument("the reference's token " + std::to_string(token) +
                                " is outside the model's vocabulary of " +
                                std::to_string(vocab_size));
  }
}

ForcedDecoding Generator::Feed(Tokens baseline, const Tokens& suppressed) {
  ForgetLoggedErrors();
  const OnStep unheard = [](Step) {};
  llama_memory_clear(llama_get_memory(context_.get()), /*data=*/true);
  FillDepth(unheard);
  Evaluate(workload_.prompt);

  ForcedDecoding decoding;
  for (size_t position = 0; position < baseline.size(); ++position) {
    if (position == 1 && workload_.rewind) Rewind(unheard);
    // One at a time, since a batch would go through other kernels than decoding does.
    if (position > 0) Evaluate(std::span(baseline).subspan(position - 1, 1));
    const std::span<const float> logits = Logits();
    std::vector<float> allowed(logits.begin(), logits.end());
    for (const llama_token token : suppressed) {
      if (token != baseline[position]) allowed[token] = std::numeric_limits<float>::lowest();
    }
    const llama_token top = Likeliest(allowed);
    decoding.top_tokens.push_back(top);
    decoding.margins.push_back(double{logits[top]} - Finite(logits[baseline[position]]));
    decoding.logit_deviations.push_back(StandardDeviation(logits));
  }
  return decoding;
}

void Generator::FillDepth(const OnStep& on_step) {
  llama_synchronize(context_.get());
  if (depth_tokens_.empty()) return;
  on_step(Step::kDepth);
  Evaluate(depth_tokens_);
  llama_synchronize(context_.get());
}

void Generator::Rewind(const OnStep& on_step) {
  llama_memory_t memory = llama_get_memory(context_.get());
  const auto depth = static_cast<llama_pos>(workload_.depth);
  if (!KeepsEveryPosition(model_.get()) || !llama_memory_seq_rm(memory, 0, depth, -1)) {
    llama_memory_clear(memory, /*data=*/false);
    FillDepth(on_step);
  }
  CheckCount("context length", llama_memory_seq_pos_max(memory, 0) + 1, workload_.depth);
}

void Generator::Evaluate(std::span<llama_token> tokens) {
  llama_context* context = context_.get();
  while (!tokens.empty()) {
    const size_t count = std::min<size_t>(tokens.size(), llama_n_batch(context));
    const int32_t status =
        llama_decode(context, llama_batch_get_one(tokens.data(), static_cast<int32_t>(count)));
    if (status != 0) {
      throw std::runtime_error(WithLoggedErrors("llama_decode returned " + std::to_string(status)));
    }
    tokens = tokens.subspan(count);
  }
}

std::span<const float> Generator::Logits() {
  // This synchronises, which is when llama.cpp stops its timer and counts the tokens. Another wait
  // would cost a round trip to the GPU for every token.
  const float* logits = llama_get_logits_ith(context_.get(), -1);
  if (logits == nullptr) throw std::runtime_error(WithLoggedErrors("the model gave no logits"));
  return {logits, static_cast<size_t>(llama_vocab_n_tokens(model_.vocab()))};
}

}  // namespace paddock::engine
